package account_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func TestInvitationWorksOnceAndOnlyUntilItExpires(t *testing.T) {
	t.Parallel()
	in := Start(t)
	invitation, late := in.AddUser(t, "one", "member"), in.AddUser(t, "late", "member")
	p := NewPerson(in.Client)
	ExpectHTML(t, p.Get(t, invitation), http.StatusOK, "invited") // as a chat's preview would
	ExpectHTML(t, p.Post(t, invitation, "password", "short"), http.StatusUnprocessableEntity, `aria-invalid="true"`)
	r := p.Post(t, invitation, "password", UserPassword, "name", "admin")
	cookie := Must(http.ParseSetCookie(r.Header.Get("Set-Cookie")))
	Same(t, "cookie", []any{cookie.HttpOnly, cookie.SameSite, cookie.Path}, []any{true, http.SameSiteLaxMode, "/-/"})
	ExpectHTML(t, p.Get(t, "/-/settings"), http.StatusOK, "<h2>one</h2>")
	Same(t, "a second use", NewPerson(in.Client).Post(t, invitation, "password", "another password").Status, http.StatusNotFound)

	in.Clock.Advance(7 * Day)
	Same(t, "a week later", p.Post(t, late, "password", UserPassword).Status, http.StatusNotFound)
	in.Clock.Advance(23 * Day)
	Same(t, "signed in after 30 days", p.SignedIn(t), false)
}

func TestSecretsAreStoredOnlyAsHashes(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", "https://sho.example")
	invitation := in.AddUser(t, "waiting", "member")
	p := in.Person(t, "one", "member")
	r := p.SignIn(t, " ONE ", UserPassword)
	Same(t, "Secure", Must(http.ParseSetCookie(r.Header.Get("Set-Cookie"))).Secure, true)
	secrets := []string{UserPassword, p.Cookies["pith_session"], filepath.Base(invitation), strings.TrimPrefix(in.AddToken(t, nil).Token, "pith_")}
	in.Stop()
	var stored []byte
	for _, name := range Must(filepath.Glob(in.DB + "*")) {
		stored = append(stored, Must(os.ReadFile(name))...)
	}
	Same(t, "an argon2id hash is stored", bytes.Contains(stored, []byte("$argon2id$")), true)
	for _, secret := range secrets {
		Same(t, secret+" is stored", bytes.Contains(stored, []byte(secret)), false)
	}
}

func TestANewPasswordEndsOtherSessions(t *testing.T) {
	t.Parallel()
	in := Start(t)
	here, there := in.Person(t, "one", "member"), NewPerson(in.Client)
	there.SignIn(t, "one", UserPassword)
	Same(t, "signed in", there.SignedIn(t), true)
	Same(t, "changing", here.Post(t, "/-/settings/password", "current", UserPassword, "password", "a better password").Status, http.StatusSeeOther)
	Same(t, "who is signed in", []bool{here.SignedIn(t), there.SignedIn(t)}, []bool{true, false})
	ExpectHTML(t, there.SignIn(t, "one", UserPassword), http.StatusUnprocessableEntity, "is wrong")

	copied := &Person{Client: here.Client, Cookies: map[string]string{"pith_session": here.Cookies["pith_session"]}}
	here.Post(t, "/-/sign-out")
	Same(t, "a copy of the cookie works", copied.SignedIn(t), false)
}

func TestFormsFromOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	in := Start(t)
	p := in.Person(t, "boss", "admin")
	for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}} {
		Same(t, header[1], p.Do(t, http.MethodPost, "/-/settings/teams", "name=Theirs", header...).Status, http.StatusForbidden)
	}
	Same(t, "teams", len(Call[api.Teams](t, in.Client, http.MethodGet, "/teams", nil).Teams), 0)
	Same(t, "a session in the API", p.Get(t, LinksPath).Status, http.StatusUnauthorized)
}

func TestTokenKeepsToItsExpiryItsDomainAndItsUsersRole(t *testing.T) {
	t.Parallel()
	in := Start(t)
	Call[api.Domain](t, in.Client, http.MethodPost, "/domains", Object{"name": "go.example"})
	in.Create(t, Object{"url": SomeURL, "key": "main"})
	in.AddUser(t, "boss", "admin")
	kept := in.AddToken(t, Object{"user": "boss", "domain": "go.example", "expires_at": in.Clock.In(time.Hour)})
	l := kept.Create(t, Numbered(0))
	Same(t, "domain and owner", []string{l.Domain, l.Owner}, []string{"go.example", "boss"})
	Same(t, "listed", KeysOf(kept.List(t, "")), []string{l.Key})
	Same(t, "bulk", kept.Bulk(t, Object{"all": true, "action": "edit", "changes": Object{"title": "x"}}).Changed, 1)
	ExpectProblem(t, kept.Do(t, http.MethodPost, BulkPath, Object{"action": "delete"}), http.StatusUnprocessableEntity, "filter")
	ExpectProblem(t, kept.Do(t, http.MethodPost, LinksPath, Object{"url": SomeURL, "domain": "127.0.0.1"}), http.StatusForbidden, "domain")

	Call[api.User](t, in.Client, http.MethodPatch, "/users/boss", Object{"role": "viewer"})
	Same(t, "scopes", Call[api.Me](t, kept, http.MethodGet, "/me", nil).Scopes, []string{"read"})
	pithtest.Eventually(t, "its use is noted", func() bool {
		in.RunJob(t, "noting when tokens were used")
		at := Call[api.Tokens](t, in.Client, http.MethodGet, "/tokens", nil).Tokens[0].LastUsedAt
		return at != nil && at.Equal(in.Clock.Now())
	})
	in.Clock.Advance(time.Hour)
	ExpectProblem(t, kept.Do(t, http.MethodGet, LinksPath, nil), http.StatusUnauthorized, "")
}

func TestBadAccountsAreRefusedByField(t *testing.T) {
	t.Parallel()
	in := Start(t)
	Call[api.User](t, in.Client, http.MethodPost, "/users", Object{"name": "one", "email": "one@example.com"})
	for _, c := range []struct {
		path   string
		body   Object
		status int
		field  string
	}{
		{"/users", Object{"name": "ONE"}, 409, "name"},
		{"/users", Object{"name": "two", "email": "One@Example.com"}, 409, "email"},
		{"/users", Object{"name": "anonymous"}, 422, "name"},
		{"/users", Object{"name": "оne"}, 422, "name"},
		{"/users", Object{"name": "admin", "role": "member"}, 422, "role"},
		{"/users", Object{"name": "two", "role": "owner"}, 422, "role"},
		{"/users", Object{"name": "two", "teams": []string{"None"}}, 422, "teams"},
		{"/users", Object{"name": "two", "password": "short"}, 422, "password"},
		{"/teams", Object{"name": "a\nb"}, 422, "name"},
		{"/tokens", Object{"name": "x"}, 422, "scopes"},
		{"/tokens", Object{"name": "x", "scopes": []string{"admin"}, "user": "one"}, 422, "scopes"},
		{"/tokens", Object{"name": "x", "scopes": []string{"read"}, "user": "two"}, 422, "user"},
		{"/tokens", Object{"name": "x", "scopes": []string{"read"}, "expires_at": in.Clock.In(0)}, 422, "expires_at"},
		{"/tokens", Object{"name": "x", "scopes": []string{"read"}, "domain": "none.example"}, 422, "domain"},
		{"/links", Object{"url": SomeURL, "owner": "two"}, 422, "owner"},
		{"/links", Object{"url": SomeURL, "team": "None"}, 422, "team"},
	} {
		ExpectProblem(t, in.Do(t, http.MethodPost, api.Prefix+c.path, c.body), c.status, c.field)
	}
}
