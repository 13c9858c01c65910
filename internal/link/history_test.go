package link_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func TestHistorySaysWhoChangedWhatAndWhen(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"key": "k", "url": SomeURL})
	in.Clock.Advance(time.Hour)
	in.Patch(t, "k", Object{"title": "T", "max_clicks": 3})
	in.Patch(t, "k", Object{"title": "T"}) // changes nothing
	in.Bulk(t, Object{"all": true, "action": "edit", "changes": Object{"disabled": true}})
	in.Clock.Advance(time.Hour)
	in.Delete(t, "k")

	events := in.History(t, "k", 100)
	var told []string
	for _, e := range events {
		told = append(told, fmt.Sprintf("%d %s %s %s: %s", e.Version, e.At.Format("15h"), e.Actor, e.Action, ChangesIn(e)))
	}
	Same(t, "history", told, []string{
		"4 14h admin delete: ", "3 13h admin edit: disabled false>true", `2 13h admin edit: max_clicks null>3, title "">"T"`, "1 12h admin create: ",
	})
	for limit := 1; limit <= len(events); limit++ {
		Same(t, fmt.Sprint("in pages of ", limit), in.History(t, "k", limit), events)
	}
	for _, cursor := range []string{"x", "99", "-1"} {
		ExpectProblem(t, in.Do(t, http.MethodGet, pithtest.LinkPath("k")+"/history?cursor="+cursor, nil), http.StatusUnprocessableEntity, "cursor")
	}
}

func TestRestorePutsEveryFieldBackAndKeepsNewKeys(t *testing.T) {
	t.Parallel()
	in := Start(t)
	first := in.Create(t, Object{"key": "k", "url": SomeURL, "aliases": []string{"old"}})
	second := in.Patch(t, "k", Object{
		"key": "new", "aliases": nil, "url": SecretURL, "title": "T", "notes": "N", "tags": []string{"t"}, "external_id": "x", "password": "p",
		"starts_at": in.Clock.In(Day), "expires_at": in.Clock.In(2 * Day), "max_clicks": 3, "disabled": true, "fallback_url": FallbackURL,
		"redirect_status": 301, "forward_query": true, "forward_path": true,
		"rules": []Object{RuleTo(SecretURL, WhenQuery("a"))}, "variants": []Object{{"url": SecretURL}},
	})
	first.Aliases, second.Aliases = []string{"old", "new"}, []string{"old", "k"}
	Same(t, "at version 1", Decode[api.Link](t, in.Restore(t, "new", 1).Body), first)
	for _, key := range []string{"k", "old", "new"} {
		in.ExpectRedirect(t, key, SomeURL)
	}
	Same(t, "at version 2", Decode[api.Link](t, in.Restore(t, "k", 2).Body).Settings, second.Settings)
	Same(t, "action", in.History(t, "k", 10)[0].Action, "restore")
	for _, version := range []int64{-1, 0, 5} {
		ExpectProblem(t, in.Restore(t, "k", version), http.StatusUnprocessableEntity, "version")
	}
}

func TestRestoreUndeletesUnlessAKeyWasTaken(t *testing.T) {
	t.Parallel()
	in := Start(t)
	other := in.Another(t)
	l := in.Create(t, Object{"url": SomeURL, "aliases": []string{"alias"}, "tags": []string{"t"}, "max_clicks": 3})
	in.ExpectRedirect(t, l.Key, SomeURL)
	in.Delete(t, l.Key)
	other.ExpectStatus(t, "alias", http.StatusGone)
	ExpectProblem(t, in.Restore(t, l.Key, 2), http.StatusUnprocessableEntity, "version")
	Same(t, "clicks left", *Decode[api.Link](t, in.Restore(t, l.Key, 1).Body).ClicksLeft, 2)
	other.ExpectRedirect(t, "alias", SomeURL)
	Same(t, "links with its tag", KeysOf(in.List(t, "tag=t")), []string{l.Key})

	in.Delete(t, l.Key)
	in.Create(t, Object{"key": "alias", "url": NumberedURL(1)})
	ExpectProblem(t, in.Restore(t, "id:"+l.ID, 1), http.StatusConflict, "aliases")
	in.ExpectStatus(t, l.Key, http.StatusGone)
	in.ExpectRedirect(t, "alias", NumberedURL(1))
	Same(t, "events of the key's new link", len(in.History(t, "alias", 10)), 1)
}

func TestPurgeErasesTheHistory(t *testing.T) {
	t.Parallel()
	in := Start(t)
	l := in.Create(t, Object{"key": "k", "url": SecretURL, "aliases": []string{"alias"}, "fallback_url": SecretURL})
	in.Patch(t, "k", Object{"url": SomeURL})
	in.Bulk(t, Object{"all": true, "action": "purge"})
	for _, key := range []string{"k", "alias", "id:" + l.ID} {
		ExpectProblem(t, in.Do(t, http.MethodGet, pithtest.LinkPath(key)+"/history", nil), http.StatusNotFound, "")
		ExpectProblem(t, in.Restore(t, key, 1), http.StatusNotFound, "")
	}
	ExpectPage(t, in.Visit(t, "alias"), http.StatusGone)
}
