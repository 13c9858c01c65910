package server_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func TestMemberSeesOnlyTheirOwnAndTheirTeamsLinksAndClicks(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.addTeam(t, "A")
	in.addTeam(t, "B")
	member := in.member(t, "member", "A", "B")
	in.addUser(t, "other", "member")
	for _, l := range []object{
		{"key": "e", "owner": "member"}, {"key": "hidden", "owner": "other"}, {"key": "d", "team": "A"},
		{"key": "c", "owner": "member", "team": "B"}, {"key": "b", "owner": "other", "team": "B"}, {"key": "secret"},
	} {
		in.clock.advance(time.Second)
		in.ExpectRedirect(t, in.Create(t, with(l, object{"url": someURL, "tags": []string{"all"}, "external_id": "x"})).Key, someURL)
	}
	in.ExpectStatus(t, "unknown", http.StatusNotFound)
	in.AwaitClicks(t)
	for _, query := range []string{"limit=1", "limit=3&tag=all", "external_id=x", "sort=key&limit=2", "sort=-clicks&limit=2", "q=example"} {
		same(t, query, keysOf(member.List(t, query)), []string{"b", "c", "d", "e"})
	}
	same(t, "by owner", keysOf(member.List(t, "owner=other")), []string{"b"})
	same(t, "by team", keysOf(in.List(t, "team=B")), []string{"b", "c"})
	for _, query := range []string{"", "?tag=all", "?domain=127.0.0.1"} {
		stats := call[api.Stats](t, member, http.MethodGet, "/stats"+query, nil)
		same(t, "clicks"+query, stats.Clicks, 4)
		same(t, "visits to unknown keys"+query, stats.UnknownKeyVisits, nil)
	}
	for _, path := range []string{"/stats", "/stats/links", "/visits", "/visits?format=csv", "/stats/links?format=csv"} {
		if body := string(member.Do(t, http.MethodGet, api.Prefix+path, nil).Body); strings.Contains(body, "hidden") || strings.Contains(body, "secret") || strings.Contains(body, `"value":"unknown"`) {
			t.Errorf("%s gives away: %s", path, body)
		}
	}

	same(t, "a purge", member.Bulk(t, object{"all": true, "action": "purge"}), api.BulkResult{Matched: 4, Changed: 2, Skipped: 2,
		SkippedBecause: "only the link's owner or an admin can change whom it is shared with, or purge it"})
	same(t, "a deletion", member.Bulk(t, object{"all": true, "action": "delete"}).Changed, 2)
	same(t, "what is left", keysOf(in.List(t, "")), []string{"secret", "hidden"})
}

func TestHandingOverKeepsTheLinkAndItsHistory(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.addTeam(t, "A")
	leaver, heir := in.member(t, "leaver", "A"), in.member(t, "heir")
	leaver.Create(t, object{"url": someURL, "key": "menu", "team": "A"})
	expectProblem(t, in.Do(t, http.MethodDelete, api.Prefix+"/teams/A", nil), http.StatusConflict, "")
	in.Bulk(t, object{"filter": object{"owner": "leaver"}, "action": "edit", "changes": object{"owner": "heir", "team": nil}})
	expectProblem(t, leaver.Do(t, http.MethodGet, pithtest.LinkPath("menu"), nil), http.StatusNotFound, "")

	restored := call[api.Link](t, heir, http.MethodPost, "/links/menu/restore", object{"version": 1})
	same(t, "owner and team after a restore", []any{restored.Owner, restored.Team}, []any{"heir", (*string)(nil)})
	events := call[api.History](t, heir, http.MethodGet, "/links/menu/history", nil).Events
	same(t, "history", []string{events[0].Actor, events[0].Changes[0].Field, events[1].Actor}, []string{"admin", "owner", "leaver"})
	call[api.User](t, in.Client, http.MethodPatch, "/users/leaver", object{"disabled": true})
	in.ExpectRedirect(t, "menu", someURL)
}

func TestCreateOnlyTokenLearnsNothingOfALinkThatItReuses(t *testing.T) {
	t.Parallel()
	in := start(t)
	first := in.Create(t, object{"url": someURL, "title": "Private", "notes": "Private"})
	in.ExpectRedirect(t, first.Key, someURL)
	in.AwaitClicks(t)
	again := in.token(t, object{"scopes": []string{"create"}}).Create(t, object{"url": someURL, "reuse": true})
	same(t, "the answer", []any{again.Key, again.Title, again.Notes, again.Clicks}, []any{first.Key, "", "", int64(0)})
}

func TestSharingOrForwardingCapturesNobodysVisits(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.addTeam(t, "A")
	owner, mate := in.member(t, "owner", "A"), in.member(t, "mate", "A")
	mate.Create(t, object{"url": someURL, "key": "docs/api"})
	owner.Create(t, object{"url": someURL, "key": "docs", "forward_path": true})
	owner.Create(t, object{"url": someURL, "key": "shared", "team": "A"})
	expectProblem(t, mate.Do(t, http.MethodPatch, pithtest.LinkPath("shared"), object{"add_aliases": []string{"Docs"}}), http.StatusConflict, "aliases")
	expectProblem(t, mate.Do(t, http.MethodPatch, pithtest.LinkPath("docs/api"), object{"forward_path": true}), http.StatusConflict, "forward_path")
	same(t, "in bulk", mate.Bulk(t, object{"all": true, "action": "edit", "changes": object{"forward_path": true}}), api.BulkResult{Matched: 2, Changed: 1, Skipped: 1,
		SkippedBecause: `forward_path: "docs/api" would capture visits meant for "docs", which has another owner`})
}

func TestLiveStreamEndsWithItsToken(t *testing.T) {
	t.Parallel()
	in := start(t)
	key := in.Create(t, numbered(0)).Key
	token := call[api.Token](t, in.Client, http.MethodPost, "/tokens", object{"name": "watcher", "scopes": []string{"read"}})
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, in.Base+api.Prefix+"/live", nil))
	request.Header.Set("Authorization", "Bearer "+token.Token)
	request.Close = true
	answer := must((&http.Client{Timeout: pithtest.Patience}).Do(request))
	defer answer.Body.Close()
	stream := bufio.NewReader(answer.Body)
	in.ExpectRedirect(t, key, numberedURL(0))
	for !strings.HasPrefix(must(stream.ReadString('\n')), "data:") {
		continue
	}
	same(t, "revoking", in.Do(t, http.MethodDelete, api.Prefix+"/tokens/"+token.ID, nil).Status, http.StatusNoContent)
	in.ExpectRedirect(t, key, numberedURL(0))
	same(t, "more clicks", strings.Contains(string(must(io.ReadAll(stream))), "data:"), false)
}

func TestAKeyTakenBackCapturesNobodysVisits(t *testing.T) {
	t.Parallel()
	in := start(t)
	owner, other := in.member(t, "owner"), in.member(t, "other")
	other.Delete(t, other.Create(t, object{"url": someURL, "key": "docs/api"}).Key)
	owner.Create(t, object{"url": "https://example.com/manual", "key": "docs", "forward_path": true})
	other.Create(t, object{"url": someURL, "key": "forwards", "forward_path": true})
	other.Create(t, object{"url": someURL, "key": "plain"})

	for _, c := range []struct {
		key, field string
		changes    object
	}{
		{"forwards", "aliases", object{"add_aliases": []string{"docs/api"}}},
		{"forwards", "key", object{"key": "docs/api"}},
		{"plain", "aliases", object{"add_aliases": []string{"docs/api"}, "forward_path": true}},
	} {
		expectProblem(t, other.Do(t, http.MethodPatch, pithtest.LinkPath(c.key), c.changes), http.StatusConflict, c.field)
	}
	for _, row := range []string{`"key":"docs/api","forward_path":true`, `"key":"forwards","aliases":["docs/api"]`} {
		r := other.Do(t, http.MethodPost, api.Prefix+"/import?overwrite=true", `[{"url":"`+someURL+`",`+row+`}]`)
		expectHTML(t, r, http.StatusOK, "would capture")
		in.ExpectRedirect(t, "docs/api/v2", "https://example.com/manual/api/v2")
	}

	other.Patch(t, "forwards", object{"add_aliases": []string{"docs/api"}, "forward_path": false})
	in.ExpectRedirect(t, "docs/api", someURL)
	in.ExpectRedirect(t, "docs/api/v2", "https://example.com/manual/api/v2")
}

func TestANewTeamGetsNothingOfARemovedOneOfTheSameName(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.addTeam(t, "A")
	in.Delete(t, in.Create(t, object{"url": someURL, "key": "old", "team": "A"}).Key)
	same(t, "removing", in.Do(t, http.MethodDelete, api.Prefix+"/teams/A", nil).Status, http.StatusNoContent)
	in.addTeam(t, "A")
	member := in.member(t, "member", "A")
	same(t, "deleted links", len(member.List(t, "state=any")), 0)
	expectProblem(t, member.Do(t, http.MethodPost, linksPath+"/old/restore", object{"version": 1}), http.StatusNotFound, "")
	same(t, "team after a restore", call[api.Link](t, in.Client, http.MethodPost, "/links/old/restore", object{"version": 1}).Team, (*string)(nil))
}

func TestIdempotencyKeysOfOtherDomainsAndStrangersDoNotMeet(t *testing.T) {
	t.Parallel()
	in := start(t, "--allow-anonymous", "--trusted-proxy", "127.0.0.1")
	call[api.Domain](t, in.Client, http.MethodPost, "/domains", object{"name": "go.example"})
	in.Create(t, numbered(0), "Idempotency-Key", "1")
	kept := in.token(t, object{"domain": "go.example"})
	l := kept.Create(t, numbered(0), "Idempotency-Key", "1")
	same(t, "what the domain has", keysOf(kept.List(t, "")), []string{l.Key})
	same(t, "a repeat", kept.Create(t, numbered(0), "Idempotency-Key", "1").ID, l.ID)

	for i, address := range []string{"192.0.2.1", "192.0.2.2"} {
		ask := func() string {
			return in.WithToken("").Create(t, object{"url": numberedURL(i)}, "Idempotency-Key", "1", "X-Forwarded-For", address).ID
		}
		first := ask()
		same(t, "a stranger's repeat", ask(), first)
	}
}
