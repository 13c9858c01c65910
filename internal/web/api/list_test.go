package api_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func TestEverySortPagesThroughAllLinksOnce(t *testing.T) {
	t.Parallel()
	in := Start(t)
	keys := []string{"b", "B", "a", "é", "z", "10", "9", "a-", "a/b", "A", "🍕", "ｚ", "_"}
	for i, key := range keys {
		in.Create(t, Object{"url": SomeURL, "key": key, "tags": []string{"all"}})
		for range i % 3 {
			in.ExpectRedirect(t, url.PathEscape(key), SomeURL)
		}
		if i%4 == 3 { // so that pages end inside ties
			in.Clock.Advance(time.Second)
		}
	}
	in.AwaitClicks(t)

	for field, compare := range map[string]func(a, b api.Link) int{
		"created_at": func(a, b api.Link) int { return a.CreatedAt.Compare(b.CreatedAt) },
		"clicks":     func(a, b api.Link) int { return cmp.Compare(a.Clicks, b.Clicks) },
		"key":        func(a, b api.Link) int { return strings.Compare(a.Key, b.Key) },
	} {
		ascending := in.List(t, "sort="+field)
		if !slices.IsSortedFunc(ascending, compare) || compare(ascending[0], ascending[len(keys)-1]) == 0 || Distinct(KeysOf(ascending)) != len(keys) {
			t.Fatalf("by %s: %q", field, KeysOf(ascending))
		}
		descending := slices.Clone(ascending)
		slices.Reverse(descending)
		for _, rest := range []string{"&limit=1", "&limit=3", "&limit=13", "&limit=3&tag=all", "&limit=3&q=example"} {
			Same(t, field+rest, KeysOf(in.List(t, "sort="+field+rest)), KeysOf(ascending))
			Same(t, "-"+field+rest, KeysOf(in.List(t, "sort=-"+field+rest)), KeysOf(descending))
		}
	}
	slices.Reverse(keys)
	Same(t, "by default", KeysOf(in.List(t, "")), keys)
}

func TestCursorSurvivesChangesBetweenPages(t *testing.T) {
	t.Parallel()
	in := Start(t)
	Same(t, "an empty list", pithtest.Call[Object](t, in.Client, http.MethodGet, LinksPath, nil), Object{"links": []any{}, "next_cursor": nil})
	links := in.CreateMany(t, 52, Numbered)
	first := pithtest.Call[api.Page](t, in.Client, http.MethodGet, LinksPath, nil)
	Same(t, "the default limit", len(first.Links), 50)

	in.Bulk(t, Object{"action": "purge", "filter": Object{"key": first.Links[49].Key}})
	in.Clock.Advance(time.Second)
	in.Create(t, Numbered(100))
	rest := pithtest.Call[api.Page](t, in.Client, http.MethodGet, LinksPath+"?cursor="+*first.NextCursor, nil)
	Same(t, "the last page", rest, api.Page{Links: []*api.Link{&links[1], &links[0]}})
}

func TestFiltersSelectExactly(t *testing.T) {
	t.Parallel()
	in := Start(t)
	for _, fields := range []Object{
		{"key": "plain", "url": "https://example.com/Winter-Menu", "tags": []string{"print", "sale"}, "external_id": "X-1"},
		{"key": "percent", "title": "100% off!", "tags": []string{"sale"}, "external_id": "x-1"},
		{"key": "under", "title": "100 a_b", "notes": "back\\slash\nit's", "tags": []string{"Sale", "a,b"}},
		{"key": "other", "title": "axb ÉCLAIR", "tags": []string{"cafe\u0301"}},
		{"key": "안내", "url": "https://bücher.example/Привет", "title": "ΟΔΟΣ"},
		{"key": "expired", "expires_at": in.Clock.In(Day)},
		{"key": "deleted", "tags": []string{"sale"}},
	} {
		in.Create(t, With(Object{"url": "https://example.org/"}, fields))
		in.Clock.Advance(Day)
	}
	in.Delete(t, "deleted")

	for _, c := range []struct{ query, want string }{
		{"q=winter-menu", "plain"},
		{"q=WINTER+print", "plain"},
		{"q=winter+éclair", ""},
		{"q=PERC", "percent"},
		{"q=x-1", "plain percent"},
		{"q=100%25", "percent"},
		{"q=a_b", "under"},
		{"q=_", "under"},
		{"q=!", "percent"},
		{"q=%5C", "under"},
		{"q=it's", "under"},
		{"q=éclair", "other"},
		{"q=E\u0301CLAIR", "other"},
		{"q=eclair", ""},
		{"q=안", "안내"},
		{"q=привет", "안내"},
		{"q=BÜCHER", "안내"},
		{"q=xn--bcher", "안내"},
		{"q=οδος", "안내"},
		{"tag=sale", "plain percent"},
		{"tag=Sale", "under"},
		{"tag=sal", ""},
		{"tag=sale&tag=print", "plain"},
		{"tag=a,b", "under"},
		{"tag=café", "other"},
		{"tag=sale&q=off", "percent"},
		{"tag=sale&state=any", "plain percent deleted"},
		{"external_id=x-1", "percent"},
		{"external_id=x-1+", ""},
		{"key=plain", "plain"},
		{"key=Plain", ""},
		{"", "plain percent under other 안내 expired"},
		{"state=active", "plain percent under other 안내"},
		{"state=expired", "expired"},
		{"state=deleted", "deleted"},
		{"created_after=2030-01-16&created_before=2030-01-18", "percent under"},
		{"created_after=2030-01-16T12:00:00Z&created_before=2030-01-17T13:00:00%2B01:00", "percent"},
	} {
		if got := strings.Join(KeysOf(in.List(t, "sort=created_at&"+c.query)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.query, got, c.want)
		}
	}
}

func TestFiltersFollowEdits(t *testing.T) {
	t.Parallel()
	in := Start(t)
	fields := func(word string) Object {
		return Object{"url": SomeURL + word + "-url", "title": word + "-title", "tags": []string{word}, "external_id": word}
	}
	in.Patch(t, in.Create(t, fields("before")).Key, fields("after"))
	for _, query := range []string{"q=%s-url", "q=%s-title", "tag=%s", "external_id=%s"} {
		Same(t, query, []int{len(in.List(t, fmt.Sprintf(query, "before"))), len(in.List(t, fmt.Sprintf(query, "after")))}, []int{0, 1})
	}
}
