package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

func TestNewLinkHasThePublicFields(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", "https://sho.example")
	r := in.Do(t, http.MethodPost, LinksPath, Object{
		"url": "example.com/menu", "key": "cafe\u0301", "title": "Menu", "notes": "a\nb", "tags": []string{" b ", "a", "b"},
		"external_id": "x-1", "expires_at": "2031-01-01T05:45:00+05:45", "redirect_status": 308, "forward_query": true,
	})
	Same(t, "status", r.Status, http.StatusCreated)
	got := Decode[Object](t, r.Body)
	for field, want := range (Object{
		"key": "café", "short_url": "https://sho.example/caf%C3%A9", "url": "https://example.com/menu", "title": "Menu", "notes": "a\nb",
		"tags": []any{"b", "a"}, "external_id": "x-1", "created_at": "2030-01-15T12:00:00Z", "expires_at": "2031-01-01T00:00:00Z",
		"redirect_status": 308.0, "forward_query": true, "clicks": 0.0, "first_click_at": nil, "last_click_at": nil,
	}) {
		value, present := got[field]
		Same(t, field, []any{value, present}, []any{want, true})
	}
	for _, path := range []string{r.Location(), pithtest.LinkPath("café"), pithtest.LinkPath("cafe\u0301"), pithtest.LinkPath("id:" + got["id"].(string))} {
		Same(t, path, pithtest.Call[Object](t, in.Client, http.MethodGet, path, nil), got)
	}
}

func TestByDefaultEachRequestGetsANewRandomKeyOfSeven(t *testing.T) {
	t.Parallel()
	in := Start(t)
	keys := []string{in.Post(t, http.StatusCreated, Numbered(0)).Key, in.Post(t, http.StatusCreated, Numbered(0)).Key}
	if keys[0] == keys[1] || !regexp.MustCompile(`^[0-9a-zA-Z]{7}$`).MatchString(keys[0]) {
		t.Errorf("keys %q", keys)
	}
}

func TestOneOfManyConcurrentRequestsGetsACustomKey(t *testing.T) {
	t.Parallel()
	in := Start(t)
	nodes := []*Instance{in, in.Another(t)}
	for _, round := range []string{"a new key", "a deleted one"} {
		var winners, winner atomic.Int64
		pithtest.Parallel(t, pithtest.Clients, func(i int) error {
			r, err := nodes[i%2].TryDo(http.MethodPost, LinksPath, Object{"url": NumberedURL(i), "key": "menu"})
			if r.Status == http.StatusCreated {
				winners.Add(1)
				winner.Store(int64(i))
			} else if err == nil && (r.Status != http.StatusConflict || r.Problem().Field != "key") {
				err = fmt.Errorf("got %v", r)
			}
			return err
		})
		Same(t, "winners of "+round, winners.Load(), 1)
		for _, node := range nodes {
			node.ExpectRedirect(t, "menu", NumberedURL(int(winner.Load())))
		}
		in.Delete(t, "menu")
		nodes[1].Sync(t)
	}
	Same(t, "links", len(in.Everything(t)), 2)
}

func TestDeletedCustomKeyComesBackAsANewLink(t *testing.T) {
	t.Parallel()
	in := Start(t)
	old := in.Create(t, Object{"url": NumberedURL(0), "key": "menu", "title": "Old", "tags": []string{"old"}})
	in.ExpectRedirect(t, "menu", old.URL)
	in.Delete(t, "menu")
	l := in.Post(t, http.StatusCreated, Object{"url": NumberedURL(1), "key": "menu"})
	in.AwaitClicks(t)

	if got := in.Get(t, "menu"); got.ID == old.ID || got.Clicks != 0 || got.Title != "" || len(got.Tags) != 0 {
		t.Errorf("the new link inherits: %+v", got)
	}
	// Nothing done to the old link may reach the key's new holder.
	ExpectProblem(t, in.Do(t, http.MethodDelete, pithtest.LinkPath("id:"+old.ID), nil), http.StatusNotFound, "")
	Same(t, "purged", in.Bulk(t, Object{"action": "purge", "filter": Object{"tag": "old"}}).Changed, 1)
	in.ExpectRedirect(t, "menu", l.URL)
	in.Another(t).ExpectRedirect(t, "menu", l.URL)
}

func TestExpiredCustomKeyStaysTaken(t *testing.T) {
	t.Parallel()
	in := Start(t, "--recycle-after", "1s")
	in.Create(t, Object{"url": SomeURL, "key": "menu", "expires_at": in.Clock.In(Day)})
	in.Clock.Advance(2 * Day)
	in.Refuse(t, http.StatusConflict, "key", Object{"url": SomeURL, "key": "menu"})
}

func TestBatchAnswersInOrderAndABadLinkFailsAlone(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"url": SomeURL, "key": "taken"})
	cases := []struct {
		fields Object
		want   string
	}{
		{Object{"url": NumberedURL(0), "key": "first"}, "new"},
		{Object{"url": "not a url"}, "422 url"},
		{Object{"url": NumberedURL(2), "key": "taken"}, "409 key"},
		{Object{"url": NumberedURL(3), "key": "first"}, "409 key"},
		{Object{"url": NumberedURL(4), "title": 4}, "422 title"},
		{nil, "422 url"},
		{Object{"url": NumberedURL(6), "strategy": "hash"}, "new"},
		{Object{"url": NumberedURL(6), "strategy": "hash"}, "reused"},
		{Object{"url": NumberedURL(8), "strategy": "counter", "reuse": true}, "new"},
		{Object{"url": NumberedURL(8), "reuse": true}, "reused"},
		// The link that this would have reused is never made.
		{Object{"url": NumberedURL(10), "key": "taken"}, "409 key"},
		{Object{"url": NumberedURL(10), "reuse": true}, "new"},
	}
	var batch []Object
	for _, c := range cases {
		batch = append(batch, c.fields)
	}
	for i, r := range in.Batch(t, batch) {
		got := map[bool]string{false: "new", true: "reused"}[r.Reused]
		if r.Error != nil {
			got = fmt.Sprint(r.Error.Status, " ", r.Error.Field)
		} else {
			in.ExpectRedirect(t, r.Link.Key, batch[i]["url"].(string))
		}
		Same(t, fmt.Sprint("result ", i), got, cases[i].want)
	}
	Same(t, "links", len(in.Everything(t)), 5)
}

func TestBatchHoldsUpToAThousandLinks(t *testing.T) {
	t.Parallel()
	in := Start(t)
	tooMany := make([]Object, 1001)
	for i := range tooMany {
		tooMany[i] = Numbered(i)
	}
	if p := ExpectProblem(t, in.Do(t, http.MethodPost, BatchPath, Object{"links": tooMany}), 422, "links"); !strings.Contains(p.Detail, "1000") {
		t.Errorf("%q does not name the limit", p.Detail)
	}
	for _, body := range []string{`{}`, `{"links": null}`, `{"links": {}}`} {
		ExpectProblem(t, in.Do(t, http.MethodPost, BatchPath, body), http.StatusUnprocessableEntity, "links")
	}
	Same(t, "an empty batch", pithtest.Call[Object](t, in.Client, http.MethodPost, BatchPath, `{"links": []}`), Object{"results": []any{}})
	Same(t, "links", len(in.Everything(t)), 0)

	for i, l := range in.CreateMany(t, 1000, Numbered) {
		Same(t, "URL", l.URL, NumberedURL(i))
	}
}
