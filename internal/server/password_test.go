package server_test

import (
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/pages"
)

const linkPassword = "sésame & open+"

func TestPasswordOpensTheLinkAndIsNeverSentOn(t *testing.T) {
	alsoOnRedirectListener(t, TestPasswordOpensTheLinkAndIsNeverSentOn)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "k", "url": secretURL, "password": linkPassword, "redirect_status": 307, "max_clicks": 2, "forward_path": true, "forward_query": true})
	for _, path := range []string{"k", "k/a", "k?password=s%C3%A9same+%26+open%2B"} {
		expectPage(t, in.Visit(t, path), http.StatusOK, `type="password"`)
	}
	expectPage(t, in.VisitWith(t, http.MethodHead, "k"), http.StatusOK)
	expectPage(t, in.Visit(t, "k+"), http.StatusOK)
	for _, wrong := range []string{"", strings.ToUpper(linkPassword)} {
		expectPage(t, in.Submit(t, "k", "password", wrong), http.StatusForbidden, `type="password"`, "not the password")
	}
	same(t, "clicks left", *in.Get(t, "k").ClicksLeft, 2)

	expectUncachedRedirect(t, in.Submit(t, "k/a?b=c", pages.ReferrerField, "", "password", linkPassword), http.StatusSeeOther, secretURL+"/a?b=c")
	expectPage(t, in.Visit(t, "k"), http.StatusOK, `type="password"`)
	decomposed := strings.ReplaceAll(linkPassword, "é", "e\u0301")
	expectUncachedRedirect(t, in.As("User-Agent", "curl/8.5.0").Submit(t, "k", "password", decomposed), http.StatusSeeOther, secretURL)
	expectPage(t, in.Submit(t, "k", "password", linkPassword), http.StatusGone)

	// The form may still be open in a browser when the link changes.
	in.Patch(t, "k", object{"fallback_url": fallbackURL})
	expectUncachedRedirect(t, in.Submit(t, "k", pages.ReferrerField, "", "password", linkPassword), http.StatusSeeOther, fallbackURL)
	in.Patch(t, "k", object{"password": nil, "max_clicks": nil})
	expectUncachedRedirect(t, in.Submit(t, "k", pages.ReferrerField, "", "password", linkPassword), http.StatusSeeOther, secretURL)
}

func TestAnotherSitesFormKeepsItsMethodThroughA307(t *testing.T) {
	alsoOnRedirectListener(t, TestAnotherSitesFormKeepsItsMethodThroughA307)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "contact", "url": someURL, "redirect_status": 307})
	expectUncachedRedirect(t, in.Submit(t, "contact", "from", "ann@example.com", "password", "x"), http.StatusTemporaryRedirect, someURL)
}

func TestWrongPasswordsAreLimitedByAddressAcrossNodes(t *testing.T) {
	alsoOnRedirectListener(t, TestWrongPasswordsAreLimitedByAddressAcrossNodes)
	t.Parallel()
	in := start(t, behindProxy()...)
	nodes := []*instance{in, in.another(t, behindProxy()...)}
	in.Create(t, object{"key": "k", "aliases": []string{"alias"}, "url": secretURL, "password": linkPassword})
	from := func(node int, address string) *pithtest.Client { return nodes[node%2].As("X-Forwarded-For", address) }
	expectOpen := func(c *pithtest.Client, password string) {
		t.Helper()
		expectUncachedRedirect(t, c.Submit(t, "k", "password", password), http.StatusSeeOther, secretURL)
	}
	expectOpen(from(0, "2001:db8::1"), linkPassword) // which uses no attempt

	for i := range 10 {
		expectPage(t, from(i, fmt.Sprint("2001:db8::", i)).Submit(t, []string{"k", "alias"}[i/5], "password", "guess"), http.StatusForbidden)
	}
	for node := range nodes {
		r := from(node, "2001:db8::ffff").Submit(t, "k", "password", linkPassword)
		expectPage(t, r, http.StatusTooManyRequests, "15 min")
		same(t, "has Retry-After", r.Header.Get("Retry-After") != "", true)
	}
	expectOpen(from(1, "2001:db8:0:1::1"), linkPassword)

	in.Patch(t, "k", object{"password": "new"})
	expectOpen(from(0, "2001:db8::1"), "new")
	in.restore(t, "k", 1)
	expectPage(t, from(0, "2001:db8::1").Submit(t, "k", "password", linkPassword), http.StatusTooManyRequests)
	in.clock.advance(15 * time.Minute)
	expectOpen(from(0, "2001:db8::1"), linkPassword)
}

func TestARightPasswordIsNeverCountedAsWrong(t *testing.T) {
	alsoOnRedirectListener(t, TestARightPasswordIsNeverCountedAsWrong)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"url": someURL, "key": "locked", "password": linkPassword})
	inParts := func(padding string) int {
		var body strings.Builder
		form := multipart.NewWriter(&body)
		same(t, "error", errors.Join(form.WriteField("password", linkPassword), form.WriteField("more", padding), form.Close()), nil)
		return in.PostTo(t, "locked", form.FormDataContentType(), body.String()).Status
	}
	padding := strings.Repeat("x", 17<<10)
	for range 6 { // together past the limit on wrong passwords
		same(t, "too large", in.Submit(t, "locked", "password", linkPassword, "more", padding).Status, http.StatusRequestEntityTooLarge)
		same(t, "too large, in parts", inParts(padding), http.StatusRequestEntityTooLarge)
	}
	same(t, "in parts", inParts(""), http.StatusSeeOther)
}

func TestAPINeverShowsAPasswordOrItsHash(t *testing.T) {
	t.Parallel()
	in := start(t)
	path := pithtest.LinkPath("k")
	for _, c := range []struct {
		method, path string
		body         any
	}{
		{http.MethodPost, linksPath, object{"key": "k", "url": someURL, "password": "hunter1"}},
		{http.MethodPost, batchPath, object{"links": []object{{"url": someURL, "password": "hunter2"}, {"url": someURL, "password": "hunter\n"}}}},
		{http.MethodPatch, path, object{"password": "hunter3"}},
		{http.MethodPost, path + "/restore", object{"version": 1}},
		{http.MethodGet, path, nil}, {http.MethodGet, path + "/history", nil}, {http.MethodGet, linksPath, nil},
	} {
		body := string(in.Do(t, c.method, c.path, c.body).Body)
		if strings.Contains(body, "hunter") || strings.Contains(body, "argon") || !strings.Contains(body, `"has_password":true`) {
			t.Errorf("%s %s: %s", c.method, c.path, body)
		}
	}
	same(t, "links found by their hash", len(in.List(t, "q=argon2id")), 0)
	same(t, "the change of password", changesIn(in.history(t, "k", 10)[1]), "password true>true")
	expectUncachedRedirect(t, in.Submit(t, "k", "password", "hunter1"), http.StatusSeeOther, someURL)
}

func TestIdempotencyKeyTellsPasswordsApart(t *testing.T) {
	t.Parallel()
	in := start(t)
	request, once := object{"url": someURL, "password": "one"}, []string{"Idempotency-Key", "k"}
	first := in.Create(t, request, once...)
	same(t, "the repeat", in.Create(t, request, once...).ID, first.ID)
	for _, other := range []any{"two", "set", "", nil} {
		in.refuse(t, http.StatusUnprocessableEntity, "Idempotency-Key", with(request, object{"password": other}), once...)
	}
	in.Patch(t, first.Key, object{"password": "two"})
	same(t, "the repeat after an edit", in.Create(t, request, once...).ID, first.ID)
	same(t, "links", len(in.everything(t)), 1)
}
