package e2e_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func checkRevocationsSpread(t *testing.T, c *cluster) {
	a, b := c.node(0), c.node(1)
	admin := remote(a)
	admin.run(t, "team", "add", "Sales")
	invitation := strings.TrimPrefix(admin.run(t, "user", "add", "member", "--team", "Sales"), clusterURL)
	form := []string{"Content-Type", "application/x-www-form-urlencoded"}
	joined := b.Do(t, http.MethodPost, invitation, url.Values{"password": {"a long password"}}.Encode(), form...)
	cookie, _, _ := strings.Cut(joined.Header.Get("Set-Cookie"), ";")
	token := decode[api.Token](t, admin.run(t, "--json", "token", "add", "script", "--user", "member"))
	own := b.WithToken(token.Token).Create(t, pithtest.JSON{"url": "https://own.example/"})
	shared := a.Create(t, pithtest.JSON{"url": "https://blocked.example/", "team": "Sales"})
	same(t, "the member's links", len(b.WithToken(token.Token).List(t, "limit=1")), 2)

	for _, step := range []struct {
		what          string
		do            func()
		ask           func() pithtest.Response
		before, after int
	}{
		{"revoking a token", func() { admin.run(t, "token", "revoke", token.ID) },
			func() pithtest.Response { return b.WithToken(token.Token).Do(t, http.MethodGet, api.Prefix+"/me", nil) }, 200, 401},
		{"signing out", func() { a.Do(t, http.MethodPost, "/-/sign-out", nil, "Cookie", cookie) },
			func() pithtest.Response { return b.Do(t, http.MethodGet, "/-/settings", nil, "Cookie", cookie) }, 200, 303},
		{"blocking a host", func() { admin.run(t, "host", "block", "blocked.example") }, func() pithtest.Response { return b.Visit(t, shared.Key) }, 302, 410},
		{"disabling a user in the database", func() { local(c.db).run(t, "user", "disable", "member") }, func() pithtest.Response { return b.Visit(t, own.Key) }, 302, 410},
	} {
		same(t, "before "+step.what, step.ask().Status, step.before)
		step.do()
		if took := promptTime(t, b, func() bool { return step.ask().Status == step.after }); took > time.Second {
			t.Errorf("%s did not hold on another node within a second", step.what)
		}
	}
	same(t, "disabled links", len(b.List(t, "state=disabled&owner=member")), 1)
}

func checkLimitsAreShared(t *testing.T, c *cluster) {
	c.with("--allow-anonymous", "--anonymous-limit", "6/h").start(t)
	create := func(i int) int {
		return c.node(i).WithToken("").Do(t, http.MethodPost, api.Prefix+"/links", numbered(i)).Status
	}
	made := 0
	for i := range 12 {
		if create(i) == http.StatusCreated {
			made++
		}
	}
	same(t, "links made over three nodes", made, 6)
}
