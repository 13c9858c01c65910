package server_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func TestAnotherSitesFormIsPassedOnWhateverItsFields(t *testing.T) {
	alsoOnRedirectListener(t, TestAnotherSitesFormIsPassedOnWhateverItsFields)
	t.Parallel()
	in := start(t)
	l := in.Create(t, object{"url": someURL, "redirect_status": 307})
	same(t, "status", in.Submit(t, l.Key, "from", "ann@example.com", "password", "theirs").Status, http.StatusTemporaryRedirect)
}

func TestABulkChangeByKeyStaysOnOneDomain(t *testing.T) {
	t.Parallel()
	in := start(t)
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, api.Prefix+"/domains", object{"name": "go.example"})
	in.Create(t, object{"url": someURL, "key": "menu"})
	in.Create(t, object{"url": someURL, "key": "menu", "domain": "go.example"})
	same(t, "purged", in.Bulk(t, object{"action": "purge", "filter": object{"key": "menu"}}).Changed, 1)
	in.As("Host", "go.example").ExpectRedirect(t, "menu", someURL)
}

func TestTheForwardedPathsOfADeletedLinkGoToNoOther(t *testing.T) {
	alsoOnRedirectListener(t, TestTheForwardedPathsOfADeletedLinkGoToNoOther)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"url": numberedURL(1), "key": "docs", "forward_path": true})
	in.Create(t, object{"url": numberedURL(2), "key": "docs/v1", "aliases": []string{"docs/old"}, "forward_path": true})
	in.Patch(t, "docs/v1", object{"aliases": nil})
	in.Delete(t, "docs/v1")
	for _, node := range []*instance{in, in.another(t)} {
		node.ExpectStatus(t, "docs/v1/x", http.StatusGone)
		node.ExpectStatus(t, "docs/old/x", http.StatusGone)
	}
}

func TestALaterLimitCountsClicksThatWereOnTheirWayButNotFallbacks(t *testing.T) {
	alsoOnRedirectListener(t, TestALaterLimitCountsClicksThatWereOnTheirWayButNotFallbacks)
	t.Parallel()
	in := start(t)
	key := in.Create(t, object{"url": someURL, "disabled": true, "fallback_url": numberedURL(1)}).Key
	in.ExpectRedirect(t, key, numberedURL(1))
	in.Patch(t, key, object{"disabled": false})
	in.ExpectRedirect(t, key, someURL)
	in.ExpectRedirect(t, key, someURL)
	in.Patch(t, key, object{"max_clicks": 3})
	in.AwaitClicks(t)
	in.ExpectRedirect(t, key, someURL)
	in.ExpectRedirect(t, key, numberedURL(1))
	in.AwaitClicks(t)
	same(t, "left after a raise", *in.Patch(t, key, object{"max_clicks": 5}).ClicksLeft, 2)
}

func TestAGuardedLinkGetsNoHashKey(t *testing.T) {
	t.Parallel()
	in := start(t, "--key-strategy", "hash")
	once := object{"url": someURL, "max_clicks": 1}
	keys := []string{in.Create(t, once).Key, in.Create(t, once).Key, in.Create(t, object{"url": someURL}).Key}
	same(t, "distinct keys", distinct(keys), 3)
	same(t, "the hash key, which was still free", keys[2], start(t, "--key-strategy", "hash").Create(t, object{"url": someURL}).Key)
	in.refuse(t, http.StatusUnprocessableEntity, "strategy", object{"url": someURL, "password": "secret", "strategy": "hash"})
}

func TestAPreviewShowsWhereThisVisitorWouldGo(t *testing.T) {
	alsoOnRedirectListener(t, TestAPreviewShowsWhereThisVisitorWouldGo)
	t.Parallel()
	in := start(t)
	key := in.Create(t, object{"url": numberedURL(0), "variants": []object{{"url": numberedURL(1)}, {"url": numberedURL(2)}}}).Key
	if page, destination := string(in.Visit(t, key+"+").Body), in.Visit(t, key).Location(); !strings.Contains(page, destination) {
		t.Errorf("the visitor goes to %s, and was shown %s", destination, page)
	}
}

func TestAValueThatComesLateGetsIntoAFullList(t *testing.T) {
	t.Parallel()
	in := start(t)
	counted := func(visits int64) api.Stats {
		var stats api.Stats
		pithtest.Eventually(t, "the visits are counted", func() bool {
			stats = pithtest.Call[api.Stats](t, in.Client, http.MethodGet, api.Prefix+"/stats", nil)
			return *stats.UnknownKeyVisits == visits
		})
		return stats
	}
	for i := range 120 {
		in.Visit(t, fmt.Sprint("scan", i))
		if in.Visit(t, fmt.Sprint("scan", i)); i%60 == 59 {
			counted(int64(2 * (i + 1)))
		}
	}
	for i := range int64(3) {
		in.Visit(t, "summer-sale")
		counted(241 + i)
	}
	if keys := counted(243).UnknownKeys; !slices.Contains(keys, api.Share{Value: "summer-sale", Clicks: 3}) || len(keys) > 101 {
		t.Errorf("%v", keys)
	}
}

func TestADoubledSchemeIsRefused(t *testing.T) {
	t.Parallel()
	start(t).refuse(t, http.StatusUnprocessableEntity, "url", object{"url": "https://https://example.com"})
}

func TestALongDestinationIsNotStoredForEveryVisit(t *testing.T) {
	alsoOnRedirectListener(t, TestALongDestinationIsNotStoredForEveryVisit)
	t.Parallel()
	in := start(t)
	l := in.Create(t, object{"url": urlOfLength(30_000)})
	for range 200 {
		in.ExpectRedirect(t, l.Key, l.URL)
	}
	in.AwaitClicks(t)
	for _, v := range each(t, pithtest.Call[api.Visits](t, in.Client, http.MethodGet, api.Prefix+"/visits?limit=3", nil).Visits) {
		same(t, "destination", v.Destination, l.URL)
	}
	in.stop()
	if file, err := os.Stat(in.db); err != nil || file.Size() > 200*30_000/2 {
		t.Errorf("the database is %+v, %v", file, err)
	}
}
