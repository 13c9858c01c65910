package server_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"pith/internal/account"
	"pith/internal/web/api"
)

func TestANameCannotBeAnotherUsersAddress(t *testing.T) {
	t.Parallel()
	in := start(t)
	const users = api.Prefix + "/users"
	call[api.User](t, in.Client, http.MethodPost, "/users", object{"name": "ann", "email": "ann@corp.example"})
	call[api.User](t, in.Client, http.MethodPost, "/users", object{"name": "bob@corp.example"})
	expectProblem(t, in.Do(t, http.MethodPost, users, object{"name": "Ann@corp.example"}), http.StatusConflict, "name")
	expectProblem(t, in.Do(t, http.MethodPost, users, object{"name": "cat", "email": "bob@corp.example"}), http.StatusConflict, "email")
	expectProblem(t, in.Do(t, http.MethodPatch, users+"/ann", object{"email": "Bob@corp.example"}), http.StatusConflict, "email")
	call[api.User](t, in.Client, http.MethodPatch, "/users/bob@corp.example", object{"email": "bob@corp.example"})

	other := start(t)
	call[api.User](t, other.Client, http.MethodPost, "/users", object{"name": "dan@corp.example"})
	call[api.User](t, in.Client, http.MethodPost, "/users", object{"name": "dan", "email": "dan@corp.example"})
	other.load(t, in.export(t, ""), "")
	same(t, "an imported address that is a name here", call[api.User](t, other.Client, http.MethodGet, "/users/dan", nil).Email, nil)
}

func TestBothUsersOfAStoredClashCanSignIn(t *testing.T) {
	t.Parallel()
	in := start(t)
	const login = "ann@corp.example"
	passwords := map[string]string{"ann": "the first password", login: "the second password"}
	for name, password := range passwords {
		call[api.User](t, in.Client, http.MethodPost, "/users", object{"name": name, "password": password})
	}
	err := openStore(t, in.db, in.clock).ChangeAccounts(t.Context(), func(ctx context.Context, tx account.Tx) error {
		ann := must(tx.User(ctx, "ann"))
		ann.Email = login
		return tx.SaveUser(ctx, ann)
	})
	same(t, "storing the clash", err, nil)

	for name, password := range passwords {
		p := newPerson(in.Client)
		same(t, name+" signs in", p.signIn(t, login, password).Status, http.StatusSeeOther)
		p.post(t, "/-/links", "url", someURL, "key", strings.Fields(password)[1])
		same(t, "as", in.Get(t, strings.Fields(password)[1]).Owner, name)
	}
	call[api.User](t, in.Client, http.MethodPatch, "/users/ann", object{"email": login, "role": "viewer"})
}
