package account_test

import (
	"testing"

	"pith/internal/account"
	"pith/internal/base/fault"
)

func TestTheLastAdminWhoCanSignInStays(t *testing.T) {
	t.Parallel()
	_, s := newCounted(t)
	ctx, operator := t.Context(), account.Admin()
	expect := func(what string, err error, refused bool) {
		t.Helper()
		if refused != fault.Is(err, fault.Conflict) || !refused && err != nil {
			t.Fatalf("%s: got %v, want a refusal: %v", what, err, refused)
		}
	}
	for name, password := range map[string]*string{"boss": new("a long password"), "invited": nil, "script": nil} {
		_, _, err := s.AddUser(ctx, operator, name, account.UserFields{Role: new(account.AdminRole), Password: password})
		expect("adding "+name, err, false)
	}
	token, err := s.AddToken(ctx, operator, account.NewToken{Name: "sync", User: "script", Scopes: []string{"admin"}})
	expect("adding a token", err, false)
	script, err := s.Authenticate(ctx, token.Secret)
	expect("using the token", err, false)

	try := func(actor account.Actor, name string, editRefused, removalRefused bool) {
		t.Helper()
		_, err := s.TryUserEdit(ctx, actor, name, account.UserFields{Role: new(account.MemberRole)})
		expect(actor.Owner+" demoting "+name, err, editRefused)
		_, err = s.TryUserEdit(ctx, actor, name, account.UserFields{Disabled: new(true)})
		expect(actor.Owner+" disabling "+name, err, editRefused)
		_, err = s.PlanRemoval(ctx, actor, name, "")
		expect(actor.Owner+" removing "+name, err, removalRefused)
	}
	try(script, "boss", true, true)
	try(operator, "boss", false, true)
	try(script, "invited", false, false)

	_, err = s.EditUser(ctx, operator, "invited", account.UserFields{Password: new("another password")})
	expect("setting a password", err, false)
	try(script, "boss", false, false)

	_, err = s.EditUser(ctx, script, "invited", account.UserFields{Disabled: new(true)})
	expect("disabling one of two admins", err, false)
	try(script, "boss", true, true)
}
