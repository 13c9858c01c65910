package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
)

const (
	secretURL   = "https://hidden.example/treasure"
	fallbackURL = "https://example.com/fallback"
)

// expectPage expects an uncached page with the status, which says each part and nothing of secretURL.
func expectPage(t testing.TB, r pithtest.Response, status int, parts ...string) {
	t.Helper()
	if r.Status != status || r.Location() != "" || r.Header.Get("Cache-Control") != "no-store" {
		t.Fatalf("got %v with %v, want an uncached page with %d", r, r.Header, status)
	}
	whole := fmt.Sprint(r.Header, string(r.Body))
	if strings.Contains(whole, "hidden.example") || strings.Contains(whole, "treasure") {
		t.Fatalf("the answer gives the destination away:\n%s", whole)
	}
	for _, part := range parts {
		if !strings.Contains(string(r.Body), part) {
			t.Fatalf("%q is missing from:\n%s", part, r.Body)
		}
	}
}

func expectUncachedRedirect(t testing.TB, r pithtest.Response, status int, location string) {
	t.Helper()
	same(t, "status, location and caching", fmt.Sprintln(r.Status, r.Location(), r.Header.Get("Cache-Control")), fmt.Sprintln(status, location, "no-store"))
}

func TestScheduledLinkSaysWhenItOpens(t *testing.T) {
	alsoOnRedirectListener(t, TestScheduledLinkSaysWhenItOpens)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "soon", "url": secretURL, "starts_at": "2030-01-15T14:00:00+01:00", "fallback_url": fallbackURL, "redirect_status": 301})
	in.clock.advance(time.Hour - time.Microsecond)
	for _, path := range []string{"soon", "soon+", "SOON."} {
		expectPage(t, in.Visit(t, path), http.StatusNotFound, `datetime="2030-01-15T13:00:00Z"`, "15 January 2030, 13:00 UTC")
	}
	in.clock.advance(time.Microsecond)
	same(t, "on time", in.TryExpect("soon", http.StatusMovedPermanently, secretURL), nil)

	in.Patch(t, "soon", object{"starts_at": in.clock.in(day), "redirect_status": nil})
	in.ExpectStatus(t, "soon", http.StatusNotFound)
	same(t, "cleared", in.Patch(t, "soon", object{"starts_at": nil}).StartsAt, nil)
	in.ExpectRedirect(t, "soon", secretURL)
	in.AwaitClicks(t)
	same(t, "clicks", in.Get(t, "soon").Clicks, 2)
}

func TestEndedLinkGoesToItsFallbackUnlessDeleted(t *testing.T) {
	alsoOnRedirectListener(t, TestEndedLinkGoesToItsFallbackUnlessDeleted)
	t.Parallel()
	in := start(t)
	for key, end := range map[string]object{"disabled": {"disabled": true}, "expired": {"expires_at": in.clock.in(-time.Second)}, "used_up": {"max_clicks": 1}} {
		t.Run(key, func(t *testing.T) {
			in.Create(t, object{"key": key, "url": secretURL, "redirect_status": 308})
			same(t, "before the end", in.Visit(t, key).Location(), secretURL)
			in.AwaitClicks(t)
			same(t, "state", in.Patch(t, key, end).State, key)
			expectPage(t, in.Visit(t, key), http.StatusGone)

			in.Patch(t, key, object{"fallback_url": fallbackURL})
			expectUncachedRedirect(t, in.Visit(t, key), http.StatusFound, fallbackURL)
			expectPage(t, in.Visit(t, key+"+"), http.StatusGone)

			in.Patch(t, key, object{"disabled": nil, "expires_at": nil, "max_clicks": nil})
			same(t, "open again", in.Visit(t, key).Location(), secretURL)
			in.Delete(t, key)
			expectPage(t, in.Visit(t, key), http.StatusGone)
		})
	}
}

func TestStateFilterAgreesWithEachLinksState(t *testing.T) {
	t.Parallel()
	in := start(t)
	// Each link also has what it can of the states that rank below its own.
	states := map[string]object{
		"active":    {"max_clicks": 2, "starts_at": in.clock.in(0)},
		"scheduled": {"max_clicks": 2, "starts_at": in.clock.in(day)},
		"used_up":   {"starts_at": in.clock.in(day)},
		"expired":   {"expires_at": in.clock.in(0)},
		"disabled":  {"expires_at": in.clock.in(0), "disabled": true},
		"deleted":   {"disabled": true},
	}
	for state, changes := range states {
		in.Create(t, object{"key": state, "url": someURL, "max_clicks": 1})
		in.ExpectRedirect(t, state, someURL)
		in.Patch(t, state, changes)
	}
	in.Delete(t, "deleted")
	for state := range states {
		links := in.List(t, "state="+state)
		same(t, "links that are "+state, keysOf(links), []string{state})
		same(t, "state", links[0].State, state)
	}
	same(t, "links by default", len(in.List(t, "")), len(states)-1)
}

func TestPersonalAnswersAreNeverCacheable(t *testing.T) {
	alsoOnRedirectListener(t, TestPersonalAnswersAreNeverCacheable)
	t.Parallel()
	in := start(t)
	for name, control := range map[string]object{
		"limit":                    {"max_clicks": 5},
		"rule that matches":        {"rules": []object{ruleTo(someURL, when("system", "windows"))}},
		"rule that does not match": {"rules": []object{ruleTo(secretURL, when("system", "ios"))}},
		"variants":                 {"variants": []object{{"url": someURL}}},
	} {
		for _, status := range []int{301, 302, 307, 308} {
			t.Run(fmt.Sprint(name, " ", status), func(t *testing.T) {
				l := in.Create(t, with(control, object{"url": someURL, "redirect_status": status}))
				expectUncachedRedirect(t, in.Visit(t, l.Key), status, someURL)
			})
		}
	}
}

func TestBadControlsNameTheirField(t *testing.T) {
	t.Parallel()
	in := start(t)
	l := in.Create(t, numbered(0))
	for _, c := range []struct {
		field  string
		fields object
	}{
		{"starts_at", object{"starts_at": "tomorrow"}},
		{"starts_at", object{"starts_at": in.clock.in(day), "expires_at": in.clock.in(day)}},
		{"max_clicks", object{"max_clicks": 0}},
		{"max_clicks", object{"max_clicks": -1}},
		{"max_clicks", object{"max_clicks": 1.5}},
		{"max_clicks", object{"max_clicks": 1<<53 + 1}},
		{"disabled", object{"disabled": "yes"}},
		{"fallback_url", object{"fallback_url": "javascript:alert(1)"}},
		{"fallback_url", object{"fallback_url": l.ShortURL}},
		{"password", object{"password": strings.Repeat("é", 257)}},
		{"password", object{"password": "two\nlines"}},
		{"aliases", object{"aliases": []string{"api"}}},
		{"aliases", object{"aliases": []string{""}}},
		{"aliases", object{"aliases": tags(33)}},
		{"forward_path", object{"forward_path": true, "aliases": []string{"a/b/c/d/e"}}},
		{"variants", object{"variants": []object{{"url": someURL, "weight": 0}}}},
		{"variants[0].weight", object{"variants": []object{{"url": someURL, "weight": -1}}}},
		{"variants[1].url", object{"variants": []object{{"url": someURL}, {"url": "data:,x"}}}},
		{"variants[1].name", object{"variants": []object{{"url": someURL}, {"url": someURL, "name": "A"}}}},
	} {
		t.Run(c.field, func(t *testing.T) {
			in.refuse(t, http.StatusUnprocessableEntity, c.field, with(numbered(1), c.fields))
			expectProblem(t, in.Do(t, http.MethodPatch, pithtest.LinkPath(l.Key), c.fields), http.StatusUnprocessableEntity, c.field)
		})
	}
	same(t, "the link", in.Get(t, l.Key), l)
	same(t, "links", len(in.everything(t)), 1)
}

func TestReuseNeverReturnsALinkWithOtherControls(t *testing.T) {
	t.Parallel()
	in := start(t)
	for _, control := range []object{
		{"password": "one"}, {"password": "two"}, {"max_clicks": 1}, {"disabled": true}, {"starts_at": in.clock.in(day)}, {"forward_path": true},
		{"fallback_url": fallbackURL}, {"variants": []object{{"url": secretURL}}}, {"rules": []object{ruleTo(secretURL, when("system", "ios"))}}, {},
	} {
		in.post(t, http.StatusCreated, with(control, object{"url": someURL, "reuse": true}))
	}
	in.post(t, http.StatusCreated, object{"url": someURL, "reuse": true, "aliases": []string{"wanted"}})
	in.ExpectRedirect(t, "wanted", someURL)

	once := object{"url": secretURL, "reuse": true, "max_clicks": 1}
	in.ExpectRedirect(t, in.Create(t, once).Key, secretURL)
	in.ExpectRedirect(t, in.Create(t, once).Key, secretURL) // one that is used up is of no use
}
