package server_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/pages"
)

func TestClickLimitIsExactAcrossNodesAndAliases(t *testing.T) {
	alsoOnRedirectListener(t, TestClickLimitIsExactAcrossNodesAndAliases)
	t.Parallel()
	in := start(t)
	nodes, keys := []*instance{in, in.another(t)}, []string{"few", "alias", "FEW."}
	in.Create(t, object{"key": "few", "aliases": []string{"alias"}, "url": secretURL, "max_clicks": 10})
	var redirects atomic.Int64
	pithtest.Parallel(t, 200, func(i int) error {
		r, err := nodes[i%2].TryVisit(keys[i%3])
		if r.Location() == secretURL {
			redirects.Add(1)
		} else if err == nil && r.Status != http.StatusGone {
			err = fmt.Errorf("got %v", r)
		}
		return err
	})
	same(t, "redirects", redirects.Load(), 10)
	for _, n := range nodes {
		n.AwaitClicks(t)
	}
	l := in.Get(t, "few")
	same(t, "state, clicks and clicks left", fmt.Sprintln(l.State, l.Clicks, *l.ClicksLeft), "used_up 10 0\n")
}

func TestOnlyPeopleSpendAClickOrLearnTheDestination(t *testing.T) {
	alsoOnRedirectListener(t, TestOnlyPeopleSpendAClickOrLearnTheDestination)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "once", "url": secretURL, "title": "treasure", "max_clicks": 1, "redirect_status": 307})
	expectPage(t, in.VisitWith(t, http.MethodHead, "once"), http.StatusOK)
	for _, header := range [][]string{
		{"Sec-Purpose", "prefetch;prerender"}, {"Purpose", "prefetch"}, {"X-Purpose", "preview"}, {"X-Moz", "prefetch"},
		{"User-Agent", pithtest.SlackPreview}, {"User-Agent", "WhatsApp/2.23.20.0"}, {"User-Agent", "curl/8.5.0"}, {"User-Agent", ""},
		{"User-Agent", "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_11_1) AppleWebKit/601.2.4 (KHTML, like Gecko) Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0"},
	} {
		expectPage(t, in.As(header...).Visit(t, "once"), http.StatusOK, `<form method="post">`, "Continue")
	}
	expectPage(t, in.As("User-Agent", pithtest.SlackPreview).VisitWith(t, http.MethodPost, "once"), http.StatusOK)
	for _, method := range []string{http.MethodOptions, http.MethodPut, http.MethodDelete} {
		expectPage(t, in.VisitWith(t, method, "once"), http.StatusMethodNotAllowed)
	}
	expectPage(t, in.Visit(t, "once+"), http.StatusOK)
	expectPage(t, in.Submit(t, "once+", pages.ReferrerField, ""), http.StatusMethodNotAllowed)
	same(t, "clicks left", *in.Get(t, "once").ClicksLeft, 1)

	// A person whom the rules take for a bot gets through by the button.
	mistaken := in.As("User-Agent", "curl/8.5.0")
	expectUncachedRedirect(t, mistaken.Submit(t, "once", pages.ReferrerField, ""), http.StatusSeeOther, secretURL)
	expectPage(t, mistaken.Submit(t, "once", pages.ReferrerField, ""), http.StatusGone)
	expectPage(t, mistaken.Visit(t, "once"), http.StatusGone)
	expectPage(t, in.VisitWith(t, http.MethodHead, "once"), http.StatusGone)
	in.AwaitClicks(t)
	same(t, "clicks", in.Get(t, "once").Clicks, 1)
}

func TestClickLimitCanBeAddedRaisedLoweredAndRemoved(t *testing.T) {
	alsoOnRedirectListener(t, TestClickLimitCanBeAddedRaisedLoweredAndRemoved)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "k", "url": someURL})
	visit := func(n int) {
		t.Helper()
		for range n {
			in.ExpectRedirect(t, "k", someURL)
		}
		in.AwaitClicks(t)
	}
	expectLeft := func(limit, left int) {
		t.Helper()
		same(t, "clicks left", *in.Patch(t, "k", object{"max_clicks": limit}).ClicksLeft, int64(left))
		visit(left)
		in.ExpectStatus(t, "k", http.StatusGone)
	}
	visit(2)
	expectLeft(3, 1)
	expectLeft(5, 2)
	expectLeft(1, 0)
	same(t, "clicks left without a limit", in.Patch(t, "k", object{"max_clicks": nil}).ClicksLeft, nil)
	visit(2)
	expectLeft(8, 1)

	in.stop()
	in.another(t).ExpectStatus(t, "k", http.StatusGone)
}
