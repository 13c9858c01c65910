package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
)

func TestOnlyPermanentRedirectsMayBeCachedAndNotForLong(t *testing.T) {
	alsoOnRedirectListener(t, TestOnlyPermanentRedirectsMayBeCachedAndNotForLong)
	t.Parallel()
	in := start(t, "--redirect-max-age", "10m")
	for _, c := range []struct {
		fields object
		status int
		cache  string
	}{
		{object{}, 302, "no-store"},
		{object{"redirect_status": 307}, 307, "no-store"},
		{object{"redirect_status": 301}, 301, "private, max-age=600"},
		{object{"redirect_status": 308}, 308, "private, max-age=600"},
		{object{"redirect_status": 301, "expires_at": in.clock.in(90 * time.Second)}, 301, "private, max-age=90"},
		{object{"redirect_status": 301, "expires_at": in.clock.in(day)}, 301, "private, max-age=600"},
	} {
		key := in.Create(t, with(numbered(0), c.fields)).Key
		for _, method := range []string{http.MethodGet, http.MethodHead} {
			r := in.VisitWith(t, method, key)
			same(t, fmt.Sprint(method, c.fields), []any{r.Status, r.Location(), r.Header.Get("Cache-Control")}, []any{c.status, numberedURL(0), c.cache})
		}
	}
}

func TestOnly307And308CarryOtherMethods(t *testing.T) {
	alsoOnRedirectListener(t, TestOnly307And308CarryOtherMethods)
	t.Parallel()
	in := start(t)
	for status, posted := range map[int]int{301: 405, 302: 405, 307: 307, 308: 308} {
		key := in.Create(t, object{"url": someURL, "redirect_status": status}).Key
		for method, want := range map[string]int{"POST": posted, "PUT": posted, "PATCH": posted, "DELETE": posted, "OPTIONS": 405, "TRACE": 405} {
			r := in.VisitWith(t, method, key)
			same(t, fmt.Sprint(method, " to a ", status), r.Status, want)
			if want == 405 && (!strings.HasPrefix(r.Header.Get("Allow"), "GET, HEAD") || r.Location() != "") {
				t.Errorf("%s to a %d: %v", method, status, r.Header)
			}
		}
	}
}

func TestOnlyRedirectsOtherThanHeadAreCounted(t *testing.T) {
	alsoOnRedirectListener(t, TestOnlyRedirectsOtherThanHeadAreCounted)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"url": someURL, "key": "menu", "expires_at": in.clock.in(time.Hour)})
	first := in.clock.now()
	in.ExpectRedirect(t, "menu", someURL)
	in.clock.advance(time.Minute)
	last := in.clock.now()
	in.ExpectRedirect(t, "Menu.", someURL)
	in.clock.advance(time.Minute)
	in.VisitWith(t, http.MethodHead, "menu")
	in.VisitWith(t, http.MethodPost, "menu")
	in.clock.advance(time.Hour)
	in.ExpectStatus(t, "menu", http.StatusGone)

	in.AwaitClicks(t)
	l := in.Get(t, "menu")
	same(t, "clicks", l.Clicks, 2)
	same(t, "first and last", []time.Time{*l.FirstClickAt, *l.LastClickAt}, []time.Time{first, last})
}

func TestLinkEndsExactlyWhenItExpiresAndCanBeRevived(t *testing.T) {
	alsoOnRedirectListener(t, TestLinkEndsExactlyWhenItExpiresAndCanBeRevived)
	t.Parallel()
	in := start(t)
	key := in.Create(t, object{"url": someURL, "expires_at": in.clock.in(time.Minute)}).Key
	in.clock.advance(time.Minute - time.Microsecond)
	in.ExpectRedirect(t, key, someURL)
	in.clock.advance(time.Microsecond)
	in.ExpectStatus(t, key, http.StatusGone)
	in.Patch(t, key, object{"expires_at": nil})
	in.ExpectRedirect(t, key, someURL)

	in.Patch(t, key, object{"expires_at": "1970-01-01T00:00:00Z"})
	in.ExpectStatus(t, key, http.StatusGone)
	in.another(t).ExpectStatus(t, key, http.StatusGone)
}

func TestErrorPagesAreSmallUncachedAndRepeatNothing(t *testing.T) {
	alsoOnRedirectListener(t, TestErrorPagesAreSmallUncachedAndRepeatNothing)
	t.Parallel()
	in := start(t)
	in.Delete(t, in.Create(t, object{"url": someURL + "secret", "key": "secret-gone"}).Key)
	for path, status := range map[string]int{"secret<b>": 404, "secret-gone": 410} {
		r, head := in.Visit(t, path), in.VisitWith(t, http.MethodHead, path)
		for _, r := range []pithtest.Response{r, head} {
			same(t, path, []any{r.Status, r.Header.Get("Content-Type"), r.Header.Get("Cache-Control")}, []any{status, "text/html; charset=utf-8", "no-store"})
		}
		if page := string(r.Body); len(page) > 4096 || !strings.Contains(page, "<title>") || strings.Contains(page, "secret") {
			t.Errorf("the page for /%s:\n%s", path, page)
		}
	}
}

func TestLooseMatchesNeverOutrankExactOnes(t *testing.T) {
	alsoOnRedirectListener(t, TestLooseMatchesNeverOutrankExactOnes)
	t.Parallel()
	in := start(t, "--key-alphabet", "lower")
	generated := in.Create(t, object{"url": numberedURL(0), "length": 40}).Key
	in.ExpectRedirect(t, generated+").", numberedURL(0))
	in.ExpectRedirect(t, strings.ToUpper(generated), numberedURL(0))

	in.Create(t, object{"url": numberedURL(1), "key": "menu"})
	in.ExpectRedirect(t, "Menu", numberedURL(1))
	// A node that has the loose match cached must still notice the exact one at once.
	in.another(t).Create(t, object{"url": numberedURL(2), "key": "Menu"})
	in.ExpectRedirect(t, "Menu", numberedURL(2))
	in.Delete(t, "Menu")
	in.ExpectStatus(t, "Menu", http.StatusGone)
}

func TestStoredKeyResolvesWhateverTheOptionsHaveBecome(t *testing.T) {
	alsoOnRedirectListener(t, TestStoredKeyResolvesWhateverTheOptionsHaveBecome)
	t.Parallel()
	in := start(t, "--allow-scheme", "slack", "--key-alphabet", "αβγ")
	l := in.Create(t, object{"url": "slack://open"})
	in.stop()
	other := in.another(t, "--key-strategy", "counter", "--key-length", "3", "--filter-mib", "0")
	other.ExpectRedirect(t, strings.TrimPrefix(l.ShortURL, in.Base+"/"), "slack://open")
	same(t, "title", other.Patch(t, l.Key, object{"title": "Chat"}).Title, "Chat")
}

func TestRangeCheckSparesTheDatabaseAndHidesNoLink(t *testing.T) {
	alsoOnRedirectListener(t, TestRangeCheckSparesTheDatabaseAndHidesNoLink)
	t.Parallel()
	flags := []string{"--key-strategy", "counter", "--counter-order", "plain", "--filter-mib", "0"}
	maker := start(t, flags...)
	maker.Create(t, numbered(0))
	in := maker.another(t, flags...)
	asked := 0
	pithtest.Eventually(t, "unknown keys cause no look-ups", func() bool {
		before := in.Status(t).Lookups
		for range 10 {
			asked++
			in.ExpectStatus(t, fmt.Sprint("Zz", asked, "Aa"), http.StatusNotFound)
		}
		return in.Status(t).Lookups == before
	})
	for _, fields := range []object{numbered(1), {"url": someURL, "key": "Zz1Aa"}, {"url": someURL, "strategy": "random"}} {
		l := maker.Create(t, fields)
		in.ExpectRedirect(t, l.Key, l.URL)
	}
}

func TestCacheStaysWithinItsBounds(t *testing.T) {
	alsoOnRedirectListener(t, TestCacheStaysWithinItsBounds)
	t.Parallel()
	for name, c := range map[string]struct {
		flags []string
		url   string
	}{
		"count": {[]string{"--cache-entries", "35"}, someURL},
		"bytes": {[]string{"--cache-mib", "1", "--cache-entries", "1000"}, urlOfLength(30_000)},
	} {
		t.Run(name, func(t *testing.T) {
			in := start(t, c.flags...)
			for _, l := range in.CreateMany(t, 50, func(int) object { return object{"url": c.url} }) {
				in.ExpectRedirect(t, l.Key, c.url)
			}
			pithtest.Eventually(t, "the cache has shrunk", func() bool { return in.Status(t).CachedLinks <= 35 })
		})
	}
	t.Run("age", func(t *testing.T) {
		in := start(t, "--cache-age", "1m")
		key := in.Create(t, numbered(0)).Key
		in.ExpectRedirect(t, key, numberedURL(0))
		same(t, "look-ups after a creation", in.Status(t).Lookups, 0)
		in.clock.advance(2 * time.Minute)
		in.ExpectRedirect(t, key, numberedURL(0))
		pithtest.Eventually(t, "the link is read again", func() bool { return in.Status(t).Lookups == 1 })
	})
}

func TestClicksBeyondTheQueueAreReportedAsDropped(t *testing.T) {
	alsoOnRedirectListener(t, TestClicksBeyondTheQueueAreReportedAsDropped)
	t.Parallel()
	const visits = 500
	in := start(t, "--click-queue", "1")
	key := in.Create(t, numbered(0)).Key
	pithtest.Parallel(t, visits, func(int) error { return in.TryExpect(key, http.StatusFound, numberedURL(0)) })
	in.AwaitClicks(t)
	counts := in.Status(t).Clicks
	same(t, "accepted", counts.Accepted, visits)
	same(t, "stored and dropped", counts.Stored+counts.Dropped, visits)
	same(t, "counted", in.Get(t, key).Clicks, counts.Stored)
}
