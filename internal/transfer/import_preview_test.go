package transfer_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

// numberedRows is a table of n rows, each with its number put into the format.
func numberedRows(header, format string, n int) string {
	var file strings.Builder
	file.WriteString(header + "\n")
	for i := range n {
		fmt.Fprintf(&file, format+"\n", i)
	}
	return file.String()
}

func TestADryRunShowsTheFirstLinksAndEachChange(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", "https://sho.rt")
	s := in.Load(t, "short_url,url\nb.example/menü,e.com/a\n,e.com/b\nbad key,e.com/c\nb.example/food,b.example/menü\n", "dry_run=true&keep_domains=true")
	Same(t, "the preview", s.Preview, []api.ImportRedirect{
		{Line: 2, ShortURL: "https://b.example/men%C3%BC", Aliases: []string{"food"}, URL: "https://e.com/a"}, {Line: 3, URL: "https://e.com/b"},
	})

	const rows = 120
	in.Load(t, numberedRows("key,url", "k%d,e.com/old", rows), "")
	later := numberedRows("key,url", "k%d,e.com/new", rows-1) + fmt.Sprintf("k%d,e.com/old", rows-1)
	s = in.Load(t, later, "dry_run=true&overwrite=true")
	Same(t, "the counts", []int{len(s.Preview), int(s.Changed), len(s.Changes)}, []int{10, rows - 1, 100})
	Same(t, "a change", s.Changes[0], api.ImportRedirect{Line: 2, ShortURL: "https://sho.rt/k0", URL: "https://e.com/new", Was: "https://e.com/old"})
	stream := in.Do(t, http.MethodPost, ImportPath+"?dry_run=true&overwrite=true&stream=true", later).Body
	Same(t, "streamed changes", strings.Count(string(stream), `{"change":`), rows-1)
	in.ExpectRedirect(t, "k0", "https://e.com/old")
}

func TestAnImportThatTheRateLimitWouldStopIsRefusedBeforeItWrites(t *testing.T) {
	t.Parallel()
	in := Start(t, "--user-limit", "3/h")
	ann := in.Through(in.Member(t, "ann"))
	ann.ExpectImport(t, "key,url\na,e.com\n", "", "1 added")
	const file = "key,url\na,e.com\nb,e.com\nc,e.com\nbad,no url\n"
	for _, query := range []string{"?dry_run=true", "", "?stream=true"} {
		p := ExpectProblem(t, ann.Do(t, http.MethodPost, ImportPath+query, file+"d,e.com\n"), http.StatusTooManyRequests, "partial")
		Same(t, p.Detail, strings.Contains(p.Detail, "3 new links") && strings.Contains(p.Detail, "leaves you 2"), true)
	}
	Same(t, "links", len(in.Everything(t)), 1)
	// Rows that are here already, and bad ones, do not count.
	ann.ExpectImport(t, file, "", "2 added, 1 unchanged, 1 failed, 5!")
}

func TestCountingNewLinksForTheRateLimitKeepsPathsThatLeadToOtherRows(t *testing.T) {
	t.Parallel()
	in := Start(t, "--user-limit", "1/h")
	in.Through(in.Member(t, "ann")).ExpectImport(t, "/github https://e.com/code\n/gh /github\n", "", "1 added")
	in.Get(t, "gh")
}

func TestADryRunForeseesHashKeysThatAreShared(t *testing.T) {
	t.Parallel()
	in := Start(t, "--key-strategy", "hash")
	in.Create(t, Object{"url": "https://e.com/here"})
	in.ExpectImport(t, "e.com/a\ne.com/a\ne.com/here\n", "", "1 added, 2 unchanged")
}

func TestADryRunForeseesThatForwardingWouldCaptureVisits(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := in.Through(in.Member(t, "ann"))
	ann.ExpectImport(t, "key,url\ndocs/api,e.com/hers\n", "", "1 added")
	in.Create(t, Object{"key": "docs", "url": SomeURL, "forward_path": true})
	ann.ExpectImport(t, "key,url,forward_path\ndocs/api,e.com/hers,true\n", "overwrite=true", "1 failed, 2!")
}

func TestPithsCSVLoadsWithoutItsOwnersAndTeams(t *testing.T) {
	t.Parallel()
	old := Start(t)
	old.AddTeam(t, "Sales")
	old.Member(t, "ann", "Sales").Create(t, Object{"key": "hers", "url": SomeURL, "team": "Sales"})
	file := string(old.Do(t, http.MethodGet, api.Prefix+"/export?format=csv", nil).Body)

	in := Start(t)
	s := in.ExpectImport(t, file, "", "1 added, 2?, 2?")
	Same(t, s.Remarks[0].Text, strings.Contains(s.Remarks[0].Text, `no user "ann"`), true)
	Same(t, "the owner", in.Get(t, "hers").Owner, "admin")
	in.ExpectImport(t, file, "", "1 unchanged, 2?, 2?")

	in = Start(t)
	in.Through(in.Member(t, "bob")).ExpectImport(t, file, "", "1 added, 2?, 2?")
	Same(t, "the owner of a member's import", in.Get(t, "hers").Owner, "bob")
	in.AddTeam(t, "Sales")
	in.Member(t, "ann")
	in.ExpectImport(t, file, "overwrite=true", "1 updated")
	Same(t, "once both exist", in.Get(t, "hers").Owner+" "+*in.Get(t, "hers").Team, "ann Sales")
}

func TestAMissingOwnerOrTeamGetsOneWarningWithACount(t *testing.T) {
	t.Parallel()
	in := Start(t)
	file := numberedRows("key,url,who,crew", "k%d,e.com,mia,Sales", 3) + "bad,no url,mia,\nx,e.com,max,\n"
	s := in.ExpectImport(t, file, "map=owner=who&map=team=crew", "4 added, 1 failed, 2?, 2?, 5!, 6?")
	for i, counted := range []bool{true, true, false, false} {
		Same(t, s.Remarks[i].Text, strings.Contains(s.Remarks[i].Text, "(3 links,"), counted)
	}

	file = numberedRows(`{"pith_export":2,"scope":"links"}`, `{"link":{"id":1%d,"version":1,"key":"j%[1]d","owner":"mia","url":"https://e.com/",`+
		`"redirect_status":302,"origin":"custom","created_at":"2020-01-15T12:00:00Z"}}`, 3) + `{"end":{}}` + "\n"
	s = in.ExpectImport(t, file, "", "3 added, 2?")
	Same(t, s.Remarks[0].Text, strings.Contains(s.Remarks[0].Text, "(3 links,"), true)
}

func TestKeysOfOneFileComeInWhicheverBatchesTheyFallIn(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Member(t, "ann")
	in.Member(t, "bob")
	file := numberedRows("key,url,forward_path,who\ndocs,e.com/docs,true,ann", "k%d,e.com,,", 500) + "docs/api,e.com/api,,bob\n"
	for _, query := range []string{"&dry_run=true", ""} {
		Same(t, query, OutcomeOf(in.Load(t, file, "map=owner=who"+query)), "502 added")
	}
}
