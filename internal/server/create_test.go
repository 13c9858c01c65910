package server_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"pith/internal/testkit/pithtest"
)

func TestNewLinkHasThePublicFields(t *testing.T) {
	t.Parallel()
	in := start(t, "--public-url", "https://sho.example")
	r := in.Do(t, http.MethodPost, linksPath, object{
		"url": "example.com/menu", "key": "cafe\u0301", "title": "Menu", "notes": "a\nb", "tags": []string{" b ", "a", "b"},
		"external_id": "x-1", "expires_at": "2031-01-01T05:45:00+05:45", "redirect_status": 308, "forward_query": true,
	})
	same(t, "status", r.Status, http.StatusCreated)
	got := decode[object](t, r.Body)
	for field, want := range (object{
		"key": "café", "short_url": "https://sho.example/caf%C3%A9", "url": "https://example.com/menu", "title": "Menu", "notes": "a\nb",
		"tags": []any{"b", "a"}, "external_id": "x-1", "created_at": "2030-01-15T12:00:00Z", "expires_at": "2031-01-01T00:00:00Z",
		"redirect_status": 308.0, "forward_query": true, "clicks": 0.0, "first_click_at": nil, "last_click_at": nil,
	}) {
		value, present := got[field]
		same(t, field, []any{value, present}, []any{want, true})
	}
	for _, path := range []string{r.Location(), pithtest.LinkPath("café"), pithtest.LinkPath("cafe\u0301"), pithtest.LinkPath("id:" + got["id"].(string))} {
		same(t, path, pithtest.Call[object](t, in.Client, http.MethodGet, path, nil), got)
	}
}

func TestByDefaultEachRequestGetsANewRandomKeyOfSeven(t *testing.T) {
	t.Parallel()
	in := start(t)
	keys := []string{in.post(t, http.StatusCreated, numbered(0)).Key, in.post(t, http.StatusCreated, numbered(0)).Key}
	if keys[0] == keys[1] || !regexp.MustCompile(`^[0-9a-zA-Z]{7}$`).MatchString(keys[0]) {
		t.Errorf("keys %q", keys)
	}
}

func TestOneOfManyConcurrentRequestsGetsACustomKey(t *testing.T) {
	t.Parallel()
	in := start(t)
	nodes := []*instance{in, in.another(t)}
	for _, round := range []string{"a new key", "a deleted one"} {
		var winners, winner atomic.Int64
		pithtest.Parallel(t, pithtest.Clients, func(i int) error {
			r, err := nodes[i%2].TryDo(http.MethodPost, linksPath, object{"url": numberedURL(i), "key": "menu"})
			if r.Status == http.StatusCreated {
				winners.Add(1)
				winner.Store(int64(i))
			} else if err == nil && (r.Status != http.StatusConflict || r.Problem().Field != "key") {
				err = fmt.Errorf("got %v", r)
			}
			return err
		})
		same(t, "winners of "+round, winners.Load(), 1)
		for _, node := range nodes {
			node.ExpectRedirect(t, "menu", numberedURL(int(winner.Load())))
		}
		in.Delete(t, "menu")
		nodes[1].Sync(t)
	}
	same(t, "links", len(in.everything(t)), 2)
}

func TestDeletedCustomKeyComesBackAsANewLink(t *testing.T) {
	t.Parallel()
	in := start(t)
	old := in.Create(t, object{"url": numberedURL(0), "key": "menu", "title": "Old", "tags": []string{"old"}})
	in.ExpectRedirect(t, "menu", old.URL)
	in.Delete(t, "menu")
	l := in.post(t, http.StatusCreated, object{"url": numberedURL(1), "key": "menu"})
	in.AwaitClicks(t)

	if got := in.Get(t, "menu"); got.ID == old.ID || got.Clicks != 0 || got.Title != "" || len(got.Tags) != 0 {
		t.Errorf("the new link inherits: %+v", got)
	}
	// Nothing done to the old link may reach the key's new holder.
	expectProblem(t, in.Do(t, http.MethodDelete, pithtest.LinkPath("id:"+old.ID), nil), http.StatusNotFound, "")
	same(t, "purged", in.Bulk(t, object{"action": "purge", "filter": object{"tag": "old"}}).Changed, 1)
	in.ExpectRedirect(t, "menu", l.URL)
	in.another(t).ExpectRedirect(t, "menu", l.URL)
}

func TestExpiredCustomKeyStaysTaken(t *testing.T) {
	t.Parallel()
	in := start(t, "--recycle-after", "1s")
	in.Create(t, object{"url": someURL, "key": "menu", "expires_at": in.clock.in(day)})
	in.clock.advance(2 * day)
	in.refuse(t, http.StatusConflict, "key", object{"url": someURL, "key": "menu"})
}

func TestBatchAnswersInOrderAndABadLinkFailsAlone(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.Create(t, object{"url": someURL, "key": "taken"})
	cases := []struct {
		fields object
		want   string
	}{
		{object{"url": numberedURL(0), "key": "first"}, "new"},
		{object{"url": "not a url"}, "422 url"},
		{object{"url": numberedURL(2), "key": "taken"}, "409 key"},
		{object{"url": numberedURL(3), "key": "first"}, "409 key"},
		{object{"url": numberedURL(4), "title": 4}, "422 title"},
		{nil, "422 url"},
		{object{"url": numberedURL(6), "strategy": "hash"}, "new"},
		{object{"url": numberedURL(6), "strategy": "hash"}, "reused"},
		{object{"url": numberedURL(8), "strategy": "counter", "reuse": true}, "new"},
		{object{"url": numberedURL(8), "reuse": true}, "reused"},
		// The link that this would have reused is never made.
		{object{"url": numberedURL(10), "key": "taken"}, "409 key"},
		{object{"url": numberedURL(10), "reuse": true}, "new"},
	}
	var batch []object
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
		same(t, fmt.Sprint("result ", i), got, cases[i].want)
	}
	same(t, "links", len(in.everything(t)), 5)
}

func TestBatchHoldsUpToAThousandLinks(t *testing.T) {
	t.Parallel()
	in := start(t)
	tooMany := make([]object, 1001)
	for i := range tooMany {
		tooMany[i] = numbered(i)
	}
	if p := expectProblem(t, in.Do(t, http.MethodPost, batchPath, object{"links": tooMany}), 422, "links"); !strings.Contains(p.Detail, "1000") {
		t.Errorf("%q does not name the limit", p.Detail)
	}
	for _, body := range []string{`{}`, `{"links": null}`, `{"links": {}}`} {
		expectProblem(t, in.Do(t, http.MethodPost, batchPath, body), http.StatusUnprocessableEntity, "links")
	}
	same(t, "an empty batch", pithtest.Call[object](t, in.Client, http.MethodPost, batchPath, `{"links": []}`), object{"results": []any{}})
	same(t, "links", len(in.everything(t)), 0)

	for i, l := range in.CreateMany(t, 1000, numbered) {
		same(t, "URL", l.URL, numberedURL(i))
	}
}
