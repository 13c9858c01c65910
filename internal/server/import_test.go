package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

const (
	importPath  = api.Prefix + "/import"
	importCases = "../../testdata/cases/imports"
)

func (in *instance) load(t testing.TB, file, query string) api.ImportSummary {
	t.Helper()
	return pithtest.Call[api.ImportSummary](t, in.Client, http.MethodPost, importPath+"?"+query, file)
}

// outcomeOf lists the counts that are not 0, and then the lines with errors (!) and warnings (?).
func outcomeOf(s api.ImportSummary) string {
	var parts []string
	for i, n := range []int64{s.Added, s.Updated, s.Unchanged, s.Differing, s.Failed, s.VisitsAdded, s.VisitsKnown} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", []string{"added", "updated", "unchanged", "differing", "failed", "visits", "known"}[i]))
		}
	}
	for _, r := range s.Remarks {
		parts = append(parts, fmt.Sprint(r.Line, map[bool]string{true: "!", false: "?"}[r.Error]))
	}
	return strings.Join(parts, ", ")
}

// expectImport also checks that a dry run foretells the outcome, and changes nothing.
func (in *instance) expectImport(t testing.TB, file, query, want string) api.ImportSummary {
	t.Helper()
	before := in.everything(t)
	same(t, "the dry run", outcomeOf(in.load(t, file, query+"&dry_run=true")), want)
	same(t, "the links after a dry run", in.everything(t), before)
	s := in.load(t, file, query)
	if outcomeOf(s) != want {
		t.Fatalf("got %s, want %s: %+v", outcomeOf(s), want, s.Remarks)
	}
	return s
}

func TestASecondImportRefreshesTotalsAndOverwritesOnlyIfAsked(t *testing.T) {
	t.Parallel()
	in := start(t)
	const header = "key,aliases,url,title,clicks,max_clicks\n"
	in.expectImport(t, header+"a,,e.com/a,A,5,7\nb,,e.com/b,B,0,\nc,,e.com/c,C,0,\nd,,e.com/d,D,0,\ne,,e.com/e,E,0,\n", "tag=old", "5 added")
	in.ExpectRedirect(t, "a", "https://e.com/a")
	in.AwaitClicks(t)
	in.Delete(t, "d")

	later := header + "a,,e.com/a,A,6,7\nb,,e.com/b,B2,0,\nc,,e.com/c2,C,9,\nd,,e.com/d,D,0,\ne,e2|b,e.com/e,E,0,\n"
	in.expectImport(t, later, "", "2 updated, 1 differing, 2 failed, 3?, 4!, 5!, 6!")
	a := in.Get(t, "a")
	same(t, "the counts of a", []int64{a.Clicks, a.ImportedClicks, *a.ClicksLeft}, []int64{7, 6, 0})
	same(t, "the title of b", in.Get(t, "b").Title, "B")
	in.ExpectStatus(t, "a", http.StatusGone)
	in.ExpectRedirect(t, "c", "https://e.com/c")
	in.ExpectStatus(t, "d", http.StatusGone)
	in.ExpectRedirect(t, "e2", "https://e.com/e")

	in.expectImport(t, later, "overwrite=true", "1 added, 2 updated, 2 unchanged, 6!")
	same(t, "b", []string{in.Get(t, "b").Title, in.Get(t, "b").Tags[0]}, []string{"B2", "old"})
	in.ExpectRedirect(t, "b", "https://e.com/b")
	in.ExpectRedirect(t, "c", "https://e.com/c2")
	in.ExpectRedirect(t, "d", "https://e.com/d")

	// The row names only an alias, so it says nothing of where the link's other key should lead.
	in.expectImport(t, "key,url\ne2,e.com/other\n", "overwrite=true", "1 failed, 2!")
	in.ExpectRedirect(t, "e", "https://e.com/e")
}

func TestRowsWithNoKeyAreFoundAgainWhateverHasBecomeOfThem(t *testing.T) {
	t.Parallel()
	for _, strategy := range []string{"random", "counter"} {
		in := start(t, "--key-strategy", strategy)
		const file = "url,expires_at\ne.com/twice,\ne.com/twice,\ne.com/ended,2020-01-01T00:00:00Z\ne.com/edited,\ne.com/deleted,\n"
		in.expectImport(t, file, "", "5 added")
		in.Patch(t, in.List(t, "q=edited")[0].Key, object{"url": someURL})
		in.Delete(t, in.List(t, "q=deleted")[0].Key)
		in.expectImport(t, file, "", "3 unchanged, 1 differing, 1 failed, 5?, 6!")
		in.expectImport(t, file, "overwrite=true", "1 added, 1 updated, 3 unchanged")
		in.expectImport(t, file, "", "5 unchanged")
	}
	in := start(t, "--key-strategy", "hash")
	for range 2 {
		in.load(t, "e.com/a\ne.com/a\ne.com/b\n", "")
		same(t, "hash links", len(in.everything(t)), 2)
	}
}

func TestImportedLinksFollowTheRules(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.expectImport(t, "key,url,status,password\n"+
		"r&d!,e.com/1,,\ngone,e.com/2,Deleted,\nsecret,e.com/3,,hunter2\n"+
		"a b,e.com/4,,\nid:1,e.com/5,,\na/../b,e.com/6,,\njs,javascript:alert(1),,\nself,"+in.Base+"/elsewhere,,\nr&d!,e.com/1,,\n",
		"", "3 added, 1 unchanged, 5 failed, 4?, 5!, 6!, 7!, 8!, 9!, 10?")
	in.ExpectRedirect(t, "r&d!", "https://e.com/1")
	in.ExpectStatus(t, "gone", http.StatusGone)
	in.ExpectStatus(t, "secret", http.StatusGone)

	// A key that only an import could bring does not keep its link from being edited or restored.
	in.Patch(t, "r&d!", object{"key": "r&d!", "url": someURL, "add_aliases": []string{"rd"}})
	pithtest.Call[api.Link](t, in.Client, http.MethodPost, pithtest.LinkPath("r&d!")+"/restore", object{"version": 1})
	in.ExpectRedirect(t, "rd", "https://e.com/1")

	// Once it has a password here, no import disables it again.
	in.Patch(t, "secret", object{"password": "new", "disabled": false})
	in.expectImport(t, "key,url,password\nsecret,e.com/3,yes\n", "overwrite=true", "1 unchanged")

	for query, field := range map[string]string{"owner=nobody": "owner", "team=none": "team", "tz=Mars": "tz", "tag=" + strings.Repeat("x", 65): "add_tags"} {
		expectProblem(t, in.Do(t, http.MethodPost, importPath+"?"+query, "e.com"), http.StatusUnprocessableEntity, field)
	}
	same(t, "a form", in.Do(t, http.MethodPost, importPath, "e.com", "Content-Type", "multipart/form-data; boundary=x").Status, http.StatusUnsupportedMediaType)
}

func TestAStreamedImportReportsEveryRowAndTakesALargeFile(t *testing.T) {
	t.Parallel()
	in := start(t)
	const bad = 1100
	file := "key,url,unread\ngood,e.com,\n" + strings.Repeat("bad,no url,"+strings.Repeat("x", api.MaxBody/1000)+"\n", bad)
	var events []api.ImportEvent
	remarks := 0
	for lines := json.NewDecoder(bytes.NewReader(in.Do(t, http.MethodPost, importPath+"?stream=true", file).Body)); lines.More(); {
		var e api.ImportEvent
		if err := lines.Decode(&e); err != nil {
			t.Fatal(err)
		}
		if events = append(events, e); e.Remark != nil {
			remarks++
		}
	}
	same(t, "the first event", events[0].Progress, &api.ImportProgress{Total: bad + 1})
	same(t, "the last progress", events[len(events)-2].Progress, &api.ImportProgress{Done: bad + 1, Total: bad + 1})
	s := events[len(events)-1].Summary
	same(t, "added, failed and remarks", []int{int(s.Added), int(s.Failed), remarks, len(s.Remarks)}, []int{1, bad, bad, 100})
}

func TestAnImportSaysWhenItMayBePassingOverTheKeys(t *testing.T) {
	t.Parallel()
	in := start(t)
	for file, notes := range map[string]int{"ref,url\n7,e.com\n": 1, `{"ref":7,"url":"e.com"}`: 1, "title,url\nx,e.com\n": 0, "code,key,url\nx,y,e.com\n": 0} {
		same(t, file, strings.Count(fmt.Sprint(in.load(t, file, "dry_run=true").Notes), "--map key="), notes)
	}
}

func TestALinkImportedWithADateJustBefore1970HasAReport(t *testing.T) {
	t.Parallel()
	in := start(t)
	same(t, "links added", in.load(t, "key,url,created\nold,example.com,1970-01-01 00:00 +09:00\n", "").Added, 1)
	call[api.Stats](t, in.Client, http.MethodGet, "/links/old/stats", nil)
}
