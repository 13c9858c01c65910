package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// history follows the cursor through all of a link's events, newest first.
func (in *instance) history(t *testing.T, key string, limit int) (events []api.Event) {
	t.Helper()
	for cursor := new(""); cursor != nil; {
		page := pithtest.Call[api.History](t, in.Client, http.MethodGet, fmt.Sprint(pithtest.LinkPath(key), "/history?limit=", limit, "&cursor=", *cursor), nil)
		if len(page.Events) == 0 || len(page.Events) > limit {
			t.Fatalf("a page of %d events, with a limit of %d", len(page.Events), limit)
		}
		events, cursor = append(events, page.Events...), page.NextCursor
	}
	return events
}

func (in *instance) restore(t *testing.T, key string, version int64) pithtest.Response {
	t.Helper()
	return in.Do(t, http.MethodPost, pithtest.LinkPath(key)+"/restore", object{"version": version})
}

func changesIn(e api.Event) string {
	var changes []string
	for _, c := range e.Changes {
		changes = append(changes, fmt.Sprintf("%s %s>%s", c.Field, c.From, c.To))
	}
	return strings.Join(changes, ", ")
}

func TestHistorySaysWhoChangedWhatAndWhen(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "k", "url": someURL})
	in.clock.advance(time.Hour)
	in.Patch(t, "k", object{"title": "T", "max_clicks": 3})
	in.Patch(t, "k", object{"title": "T"}) // changes nothing
	in.Bulk(t, object{"all": true, "action": "edit", "changes": object{"disabled": true}})
	in.clock.advance(time.Hour)
	in.Delete(t, "k")

	events := in.history(t, "k", 100)
	var told []string
	for _, e := range events {
		told = append(told, fmt.Sprintf("%d %s %s %s: %s", e.Version, e.At.Format("15h"), e.Actor, e.Action, changesIn(e)))
	}
	same(t, "history", told, []string{
		"4 14h admin delete: ", "3 13h admin edit: disabled false>true", `2 13h admin edit: max_clicks null>3, title "">"T"`, "1 12h admin create: ",
	})
	for limit := 1; limit <= len(events); limit++ {
		same(t, fmt.Sprint("in pages of ", limit), in.history(t, "k", limit), events)
	}
	for _, cursor := range []string{"x", "99", "-1"} {
		expectProblem(t, in.Do(t, http.MethodGet, pithtest.LinkPath("k")+"/history?cursor="+cursor, nil), http.StatusUnprocessableEntity, "cursor")
	}
}

func TestRestorePutsEveryFieldBackAndKeepsNewKeys(t *testing.T) {
	t.Parallel()
	in := start(t)
	first := in.Create(t, object{"key": "k", "url": someURL, "aliases": []string{"old"}})
	second := in.Patch(t, "k", object{
		"key": "new", "aliases": nil, "url": secretURL, "title": "T", "notes": "N", "tags": []string{"t"}, "external_id": "x", "password": "p",
		"starts_at": in.clock.in(day), "expires_at": in.clock.in(2 * day), "max_clicks": 3, "disabled": true, "fallback_url": fallbackURL,
		"redirect_status": 301, "forward_query": true, "forward_path": true,
		"rules": []object{ruleTo(secretURL, whenQuery("a"))}, "variants": []object{{"url": secretURL}},
	})
	first.Aliases, second.Aliases = []string{"old", "new"}, []string{"old", "k"}
	same(t, "at version 1", decode[api.Link](t, in.restore(t, "new", 1).Body), first)
	for _, key := range []string{"k", "old", "new"} {
		in.ExpectRedirect(t, key, someURL)
	}
	same(t, "at version 2", decode[api.Link](t, in.restore(t, "k", 2).Body).Settings, second.Settings)
	same(t, "action", in.history(t, "k", 10)[0].Action, "restore")
	for _, version := range []int64{-1, 0, 5} {
		expectProblem(t, in.restore(t, "k", version), http.StatusUnprocessableEntity, "version")
	}
}

func TestRestoreUndeletesUnlessAKeyWasTaken(t *testing.T) {
	t.Parallel()
	in := start(t)
	other := in.another(t)
	l := in.Create(t, object{"url": someURL, "aliases": []string{"alias"}, "tags": []string{"t"}, "max_clicks": 3})
	in.ExpectRedirect(t, l.Key, someURL)
	in.Delete(t, l.Key)
	other.ExpectStatus(t, "alias", http.StatusGone)
	expectProblem(t, in.restore(t, l.Key, 2), http.StatusUnprocessableEntity, "version")
	same(t, "clicks left", *decode[api.Link](t, in.restore(t, l.Key, 1).Body).ClicksLeft, 2)
	other.ExpectRedirect(t, "alias", someURL)
	same(t, "links with its tag", keysOf(in.List(t, "tag=t")), []string{l.Key})

	in.Delete(t, l.Key)
	in.Create(t, object{"key": "alias", "url": numberedURL(1)})
	expectProblem(t, in.restore(t, "id:"+l.ID, 1), http.StatusConflict, "aliases")
	in.ExpectStatus(t, l.Key, http.StatusGone)
	in.ExpectRedirect(t, "alias", numberedURL(1))
	same(t, "events of the key's new link", len(in.history(t, "alias", 10)), 1)
}

func TestPurgeErasesTheHistory(t *testing.T) {
	t.Parallel()
	in := start(t)
	l := in.Create(t, object{"key": "k", "url": secretURL, "aliases": []string{"alias"}, "fallback_url": secretURL})
	in.Patch(t, "k", object{"url": someURL})
	in.Bulk(t, object{"all": true, "action": "purge"})
	for _, key := range []string{"k", "alias", "id:" + l.ID} {
		expectProblem(t, in.Do(t, http.MethodGet, pithtest.LinkPath(key)+"/history", nil), http.StatusNotFound, "")
		expectProblem(t, in.restore(t, key, 1), http.StatusNotFound, "")
	}
	expectPage(t, in.Visit(t, "alias"), http.StatusGone)
}
