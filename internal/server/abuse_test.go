package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func expectLimited(t *testing.T, r pithtest.Response, retryAfter string) {
	t.Helper()
	same(t, "status and Retry-After", []any{r.Status, r.Header.Get("Retry-After")}, []any{http.StatusTooManyRequests, retryAfter})
}

func TestStrangersMakePlainLinksWithinALimitForEachNetwork(t *testing.T) {
	t.Parallel()
	in := start(t, "--allow-anonymous", "--anonymous-limit", "2/h", "--trusted-proxy", "127.0.0.1")
	from := func(address string, fields object) pithtest.Response {
		return in.WithToken("").Do(t, http.MethodPost, linksPath, fields, "X-Forwarded-For", address)
	}
	l := decode[api.Link](t, from("2001:db8::1", numbered(0)).Body)
	same(t, "owner", l.Owner, "anonymous")
	in.ExpectRedirect(t, l.Key, numberedURL(0))
	page := newPerson(in.Client)
	expectHTML(t, page.do(t, http.MethodPost, "/-/shorten", "url=example.org", "X-Forwarded-For", "2001:db8::2"), http.StatusOK, "Leads to https://example.org/")

	expectLimited(t, from("2001:db8::3", numbered(1)), "1800")
	expectLimited(t, page.do(t, http.MethodPost, "/-/shorten", "url=example.org", "X-Forwarded-For", "2001:db8::4"), "1800")
	same(t, "another /64", from("2001:db8:0:1::1", numbered(1)).Status, http.StatusCreated)
	in.clock.advance(30 * time.Minute)
	same(t, "after the wait", from("2001:db8::3", numbered(1)).Status, http.StatusCreated)

	for i, more := range []object{{"key": "mine"}, {"length": 1}, {"password": "x"}, {"title": "x"}, {"variants": []object{{"url": someURL}}}} {
		expectProblem(t, from(fmt.Sprint("192.0.2.", i), with(numbered(2), more)), http.StatusForbidden, "")
	}
	expectProblem(t, in.WithToken("wrong").Do(t, http.MethodPost, linksPath, numbered(3)), http.StatusUnauthorized, "")
}

func TestCreationIsLimitedByUserAndByAddressButNotForAdmins(t *testing.T) {
	t.Parallel()
	in := start(t, "--user-limit", "3/m", "--address-limit", "4/m")
	one, two := in.member(t, "one"), in.member(t, "two")
	expectProblem(t, one.Do(t, http.MethodPost, batchPath, object{"links": []object{numbered(0), numbered(1), numbered(2), numbered(3)}}), http.StatusUnprocessableEntity, "links")
	one.CreateMany(t, 3, numbered)
	expectLimited(t, one.From("127.0.0.2").Do(t, http.MethodPost, linksPath, numbered(3)), "20")
	two.Create(t, numbered(0))
	expectLimited(t, two.Do(t, http.MethodPost, linksPath, numbered(1)), "15")
	elsewhere := two.From("127.0.0.2")
	defer elsewhere.Close()
	elsewhere.CreateMany(t, 2, numbered)
	in.CreateMany(t, 20, numbered)
}

func TestFailedSignInsAreLimited(t *testing.T) {
	t.Parallel()
	in := start(t, "--sign-in-limit", "2/m")
	p := in.person(t, "one", "member")
	for _, name := range []string{"one", "nobody"} {
		for range 2 {
			expectHTML(t, p.signIn(t, name, "a wrong password"), http.StatusUnprocessableEntity, "The name or the password is wrong.")
		}
		expectLimited(t, p.signIn(t, name, userPassword), "30")
	}
	elsewhere := newPerson(in.From("127.0.0.2"))
	defer elsewhere.client.Close()
	for range 3 {
		same(t, "the right password, from another address", elsewhere.signIn(t, "one", userPassword).Status, http.StatusSeeOther)
	}
}

func TestUnknownKeyLimitHoldsOneAddressBack(t *testing.T) {
	alsoOnRedirectListener(t, TestUnknownKeyLimitHoldsOneAddressBack)
	t.Parallel()
	in := start(t, "--unknown-key-limit", "3/m")
	key := in.Create(t, numbered(0)).Key
	for _, path := range []string{"favicon.ico", "favicon.ico", "a", "b", "c"} {
		in.ExpectRedirect(t, key, numberedURL(0))
		in.ExpectStatus(t, path, http.StatusNotFound)
	}
	expectLimited(t, in.Visit(t, "d"), "21")
	expectLimited(t, in.Visit(t, key), "21")
	other := in.From("127.0.0.2")
	defer other.Close()
	other.ExpectRedirect(t, key, numberedURL(0))
	in.clock.advance(20 * time.Second)
	in.ExpectRedirect(t, key, numberedURL(0))
}

func (in *instance) editHosts(t *testing.T, list string, changes object) []string {
	t.Helper()
	return call[api.Hosts](t, in.Client, http.MethodPatch, "/hosts/"+list, changes).Hosts
}

func TestBlockListStopsEveryKindOfDestinationInOldLinksAndNew(t *testing.T) {
	alsoOnRedirectListener(t, TestBlockListStopsEveryKindOfDestinationInOldLinksAndNew)
	t.Parallel()
	in := start(t)
	const bad = "https://www.bad.example/x"
	links := map[string]object{
		"url":             {"url": bad},
		"rules[0].url":    {"url": someURL, "rules": []object{{"url": bad, "when": []object{{"type": "query", "name": "go"}}}}},
		"variants[0].url": {"url": someURL, "variants": []object{{"url": bad}}},
		"fallback_url":    {"url": someURL, "disabled": true, "fallback_url": bad},
	}
	keys := map[string]string{}
	for field, l := range links {
		keys[field] = in.Create(t, l).Key
		in.ExpectRedirect(t, keys[field]+"?go", bad)
	}
	once := in.Create(t, object{"url": bad, "max_clicks": 1}).Key

	same(t, "the list", in.editHosts(t, "block", object{"add": []string{"*.BAD.example", "192.0.2.1", "bücher.example"}}), []string{"192.0.2.1", "bad.example", "xn--bcher-kva.example"})
	for field, l := range links {
		in.ExpectStatus(t, keys[field]+"?go", http.StatusGone)
		same(t, field+" blocked", in.Patch(t, keys[field], object{"title": "Still editable"}).Blocked, new("host"))
		in.refuse(t, http.StatusUnprocessableEntity, field, l)
	}
	in.ExpectRedirect(t, keys["rules[0].url"], someURL)
	in.ExpectStatus(t, keys["url"]+"+", http.StatusGone)
	in.ExpectStatus(t, once, http.StatusGone)
	for _, url := range []string{"bad.example.", "https://good.example@bad.example:8443", "ftp://a.b.BAD.example", "http://3221225985", "http://[::ffff:192.0.2.1]", "BÜCHER.example"} {
		in.refuse(t, http.StatusUnprocessableEntity, "url", object{"url": url})
	}
	in.Create(t, object{"url": "https://notbad.example/bad.example"})
	expectProblem(t, in.Do(t, http.MethodPatch, api.Prefix+"/hosts/block", object{"add": []string{"a b"}}), http.StatusUnprocessableEntity, "add")

	in.editHosts(t, "block", object{"remove": []string{"bad.example"}})
	in.ExpectRedirect(t, once, bad) // the refusal spent no click
}

func TestAllowListStopsAllOtherHosts(t *testing.T) {
	alsoOnRedirectListener(t, TestAllowListStopsAllOtherHosts)
	t.Parallel()
	in := start(t)
	key := in.Create(t, numbered(0)).Key
	in.editHosts(t, "allow", object{"add": []string{"corp.example"}})
	in.editHosts(t, "block", object{"add": []string{"old.corp.example"}})
	in.ExpectStatus(t, key, http.StatusGone)
	for url, status := range map[string]int{"wiki.corp.example": 201, "tel:+123": 201, "old.corp.example": 422, "corp.example.org": 422} {
		same(t, url, in.Do(t, http.MethodPost, linksPath, object{"url": url}).Status, status)
	}
}

func TestOneStepDisablesAUserAndAllTheirLinks(t *testing.T) {
	alsoOnRedirectListener(t, TestOneStepDisablesAUserAndAllTheirLinks)
	t.Parallel()
	in := start(t)
	p := in.person(t, "spammer", "member")
	token := in.token(t, object{"user": "spammer"})
	token.Create(t, object{"url": someURL, "key": "spam", "aliases": []string{"more"}})
	token.Create(t, object{"url": someURL, "key": "ended", "disabled": true, "fallback_url": someURL})
	in.Create(t, object{"url": someURL, "key": "fine"})

	call[api.User](t, in.Client, http.MethodPatch, "/users/spammer", object{"disabled": true})
	for _, path := range []string{"spam", "more", "ended", "spam+", "Spam"} {
		in.ExpectStatus(t, path, http.StatusGone)
	}
	in.ExpectRedirect(t, "fine", someURL)
	same(t, "disabled links", keysOf(in.List(t, "state=disabled&sort=key")), []string{"ended", "spam"})
	same(t, "state", in.Get(t, "spam").State, "disabled")
	expectProblem(t, token.Do(t, http.MethodGet, linksPath, nil), http.StatusUnauthorized, "")
	same(t, "signed in", p.signedIn(t), false)
	expectHTML(t, p.signIn(t, "spammer", userPassword), http.StatusUnprocessableEntity, "disabled")

	call[api.User](t, in.Client, http.MethodPatch, "/users/spammer", object{"disabled": false})
	in.ExpectRedirect(t, "spam", someURL)
	same(t, "the link that they had disabled", token.Get(t, "ended").State, "disabled")
}
