package server_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func TestInvitationWorksOnceAndOnlyUntilItExpires(t *testing.T) {
	t.Parallel()
	in := start(t)
	invitation, late := in.addUser(t, "one", "member"), in.addUser(t, "late", "member")
	p := newPerson(in.Client)
	expectHTML(t, p.get(t, invitation), http.StatusOK, "invited") // as a chat's preview would
	expectHTML(t, p.post(t, invitation, "password", "short"), http.StatusUnprocessableEntity, `aria-invalid="true"`)
	r := p.post(t, invitation, "password", userPassword, "name", "admin")
	cookie := must(http.ParseSetCookie(r.Header.Get("Set-Cookie")))
	same(t, "cookie", []any{cookie.HttpOnly, cookie.SameSite, cookie.Path}, []any{true, http.SameSiteLaxMode, "/-/"})
	expectHTML(t, p.get(t, "/-/settings"), http.StatusOK, "<h2>one</h2>")
	same(t, "a second use", newPerson(in.Client).post(t, invitation, "password", "another password").Status, http.StatusNotFound)

	in.clock.advance(7 * day)
	same(t, "a week later", p.post(t, late, "password", userPassword).Status, http.StatusNotFound)
	in.clock.advance(23 * day)
	same(t, "signed in after 30 days", p.signedIn(t), false)
}

func TestSecretsAreStoredOnlyAsHashes(t *testing.T) {
	t.Parallel()
	in := start(t, "--public-url", "https://sho.example")
	invitation := in.addUser(t, "waiting", "member")
	p := in.person(t, "one", "member")
	r := p.signIn(t, " ONE ", userPassword)
	same(t, "Secure", must(http.ParseSetCookie(r.Header.Get("Set-Cookie"))).Secure, true)
	secrets := []string{userPassword, p.cookies["pith_session"], filepath.Base(invitation), strings.TrimPrefix(in.token(t, nil).Token, "pith_")}
	in.stop()
	var stored []byte
	for _, name := range must(filepath.Glob(in.db + "*")) {
		stored = append(stored, must(os.ReadFile(name))...)
	}
	same(t, "an argon2id hash is stored", bytes.Contains(stored, []byte("$argon2id$")), true)
	for _, secret := range secrets {
		same(t, secret+" is stored", bytes.Contains(stored, []byte(secret)), false)
	}
}

func TestANewPasswordEndsOtherSessions(t *testing.T) {
	t.Parallel()
	in := start(t)
	here, there := in.person(t, "one", "member"), newPerson(in.Client)
	there.signIn(t, "one", userPassword)
	same(t, "signed in", there.signedIn(t), true)
	same(t, "changing", here.post(t, "/-/settings/password", "current", userPassword, "password", "a better password").Status, http.StatusSeeOther)
	same(t, "who is signed in", []bool{here.signedIn(t), there.signedIn(t)}, []bool{true, false})
	expectHTML(t, there.signIn(t, "one", userPassword), http.StatusUnprocessableEntity, "is wrong")

	copied := &person{here.client, map[string]string{"pith_session": here.cookies["pith_session"]}}
	here.post(t, "/-/sign-out")
	same(t, "a copy of the cookie works", copied.signedIn(t), false)
}

func TestFormsFromOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	in := start(t)
	p := in.person(t, "boss", "admin")
	for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}} {
		same(t, header[1], p.do(t, http.MethodPost, "/-/settings/teams", "name=Theirs", header...).Status, http.StatusForbidden)
	}
	same(t, "teams", len(call[api.Teams](t, in.Client, http.MethodGet, "/teams", nil).Teams), 0)
	same(t, "a session in the API", p.get(t, linksPath).Status, http.StatusUnauthorized)
}

func TestTokenKeepsToItsExpiryItsDomainAndItsUsersRole(t *testing.T) {
	t.Parallel()
	in := start(t)
	call[api.Domain](t, in.Client, http.MethodPost, "/domains", object{"name": "go.example"})
	in.Create(t, object{"url": someURL, "key": "main"})
	in.addUser(t, "boss", "admin")
	kept := in.token(t, object{"user": "boss", "domain": "go.example", "expires_at": in.clock.in(time.Hour)})
	l := kept.Create(t, numbered(0))
	same(t, "domain and owner", []string{l.Domain, l.Owner}, []string{"go.example", "boss"})
	same(t, "listed", keysOf(kept.List(t, "")), []string{l.Key})
	same(t, "bulk", kept.Bulk(t, object{"all": true, "action": "edit", "changes": object{"title": "x"}}).Changed, 1)
	expectProblem(t, kept.Do(t, http.MethodPost, bulkPath, object{"action": "delete"}), http.StatusUnprocessableEntity, "filter")
	expectProblem(t, kept.Do(t, http.MethodPost, linksPath, object{"url": someURL, "domain": "127.0.0.1"}), http.StatusForbidden, "domain")

	call[api.User](t, in.Client, http.MethodPatch, "/users/boss", object{"role": "viewer"})
	same(t, "scopes", call[api.Me](t, kept, http.MethodGet, "/me", nil).Scopes, []string{"read"})
	pithtest.Eventually(t, "its use is noted", func() bool {
		in.runJob(t, "noting when tokens were used")
		at := call[api.Tokens](t, in.Client, http.MethodGet, "/tokens", nil).Tokens[0].LastUsedAt
		return at != nil && at.Equal(in.clock.now())
	})
	in.clock.advance(time.Hour)
	expectProblem(t, kept.Do(t, http.MethodGet, linksPath, nil), http.StatusUnauthorized, "")
}

func TestBadAccountsAreRefusedByField(t *testing.T) {
	t.Parallel()
	in := start(t)
	call[api.User](t, in.Client, http.MethodPost, "/users", object{"name": "one", "email": "one@example.com"})
	for _, c := range []struct {
		path   string
		body   object
		status int
		field  string
	}{
		{"/users", object{"name": "ONE"}, 409, "name"},
		{"/users", object{"name": "two", "email": "One@Example.com"}, 409, "email"},
		{"/users", object{"name": "anonymous"}, 422, "name"},
		{"/users", object{"name": "оne"}, 422, "name"},
		{"/users", object{"name": "admin", "role": "member"}, 422, "role"},
		{"/users", object{"name": "two", "role": "owner"}, 422, "role"},
		{"/users", object{"name": "two", "teams": []string{"None"}}, 422, "teams"},
		{"/users", object{"name": "two", "password": "short"}, 422, "password"},
		{"/teams", object{"name": "a\nb"}, 422, "name"},
		{"/tokens", object{"name": "x"}, 422, "scopes"},
		{"/tokens", object{"name": "x", "scopes": []string{"admin"}, "user": "one"}, 422, "scopes"},
		{"/tokens", object{"name": "x", "scopes": []string{"read"}, "user": "two"}, 422, "user"},
		{"/tokens", object{"name": "x", "scopes": []string{"read"}, "expires_at": in.clock.in(0)}, 422, "expires_at"},
		{"/tokens", object{"name": "x", "scopes": []string{"read"}, "domain": "none.example"}, 422, "domain"},
		{"/links", object{"url": someURL, "owner": "two"}, 422, "owner"},
		{"/links", object{"url": someURL, "team": "None"}, 422, "team"},
	} {
		expectProblem(t, in.Do(t, http.MethodPost, api.Prefix+c.path, c.body), c.status, c.field)
	}
}
