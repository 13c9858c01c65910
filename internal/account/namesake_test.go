package account_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"pith/internal/account"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func TestANameCannotBeAnotherUsersAddress(t *testing.T) {
	t.Parallel()
	in := Start(t)
	const users = api.Prefix + "/users"
	Call[api.User](t, in.Client, http.MethodPost, "/users", Object{"name": "ann", "email": "ann@corp.example"})
	Call[api.User](t, in.Client, http.MethodPost, "/users", Object{"name": "bob@corp.example"})
	ExpectProblem(t, in.Do(t, http.MethodPost, users, Object{"name": "Ann@corp.example"}), http.StatusConflict, "name")
	ExpectProblem(t, in.Do(t, http.MethodPost, users, Object{"name": "cat", "email": "bob@corp.example"}), http.StatusConflict, "email")
	ExpectProblem(t, in.Do(t, http.MethodPatch, users+"/ann", Object{"email": "Bob@corp.example"}), http.StatusConflict, "email")
	Call[api.User](t, in.Client, http.MethodPatch, "/users/bob@corp.example", Object{"email": "bob@corp.example"})

	other := Start(t)
	Call[api.User](t, other.Client, http.MethodPost, "/users", Object{"name": "dan@corp.example"})
	Call[api.User](t, in.Client, http.MethodPost, "/users", Object{"name": "dan", "email": "dan@corp.example"})
	other.Load(t, in.Export(t, ""), "")
	Same(t, "an imported address that is a name here", Call[api.User](t, other.Client, http.MethodGet, "/users/dan", nil).Email, nil)
}

func TestBothUsersOfAStoredClashCanSignIn(t *testing.T) {
	t.Parallel()
	in := Start(t)
	const login = "ann@corp.example"
	passwords := map[string]string{"ann": "the first password", login: "the second password"}
	for name, password := range passwords {
		Call[api.User](t, in.Client, http.MethodPost, "/users", Object{"name": name, "password": password})
	}
	err := OpenStore(t, in.DB, in.Clock).ChangeAccounts(t.Context(), func(ctx context.Context, tx account.Tx) error {
		ann := Must(tx.User(ctx, "ann"))
		ann.Email = login
		return tx.SaveUser(ctx, ann)
	})
	Same(t, "storing the clash", err, nil)

	for name, password := range passwords {
		p := NewPerson(in.Client)
		Same(t, name+" signs in", p.SignIn(t, login, password).Status, http.StatusSeeOther)
		p.Post(t, "/-/links", "url", SomeURL, "key", strings.Fields(password)[1])
		Same(t, "as", in.Get(t, strings.Fields(password)[1]).Owner, name)
	}
	Call[api.User](t, in.Client, http.MethodPatch, "/users/ann", Object{"email": login, "role": "viewer"})
}
