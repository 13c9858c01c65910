package transfer_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

func TestAMembersImportReachesOnlyTheirOwnLinks(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.AddTeam(t, "Sales")
	ann := in.Through(in.Member(t, "ann", "Sales"))
	in.ExpectImport(t, "key,url,clicks\nmenu,e.com/secret,1\n", "", "1 added")
	in.ExpectImport(t, "key,url\nhers,e.com/hers\n", "owner=ann", "1 added")
	Call[Object](t, in.Client, http.MethodPatch, "/hosts/block", Object{"add": []string{"bad.example"}})

	// A right guess at the destination is answered as a wrong one is.
	right, wrong := ann.Load(t, "key,url,clicks\nmenu,e.com/secret,9\n", "overwrite=true"), ann.Load(t, "key,url,clicks\nmenu,e.com/guess,9\n", "overwrite=true")
	right.Columns, wrong.Columns = nil, nil // they quote the file
	Same(t, "the answers", right, wrong)
	Same(t, "what they give away", OutcomeOf(right)+fmt.Sprint(strings.Contains(right.Remarks[0].Text, "secret")), "1 failed, 2!false")
	Same(t, "the admin's link", fmt.Sprint(in.Get(t, "menu").URL, in.Get(t, "menu").Clicks), "https://e.com/secret1")

	ann.ExpectImport(t, "key,url\nMenu,e.com/a\nmenu!,e.com/a\nblocked,bad.example\nhers,e.com/new\nnew,e.com/b\n", "overwrite=true&team=Sales", "1 added, 1 updated, 3 failed, 2!, 3!, 4!")
	Same(t, "her new link", in.Get(t, "new").Owner+" "+*in.Get(t, "new").Team, "ann Sales")
	ExpectProblem(t, ann.Do(t, http.MethodPost, ImportPath+"?owner=admin", "e.com"), http.StatusForbidden, "owner")

	in.AddDomainNamed(t, "own.example")
	bound := in.Through(in.AddToken(t, Object{"domain": "own.example"}))
	Same(t, "a token for one domain", OutcomeOf(bound.Load(t, "short_url,url\nold.example/a,e.com\n"+in.Base+"/b,e.com\n", "")), "1 added, 1 failed, 3!")
	Same(t, "its link", leadsTo(t, in, "own.example", "a"), "https://e.com/")
}

func TestAPartialImportStopsAtTheRateLimitAndGoesOnLater(t *testing.T) {
	t.Parallel()
	in := Start(t, "--user-limit", "2/h")
	ann := in.Through(in.Member(t, "ann"))
	const file = "e.com/1\ne.com/2\ne.com/3\n"
	for _, query := range []string{"&dry_run=true", ""} {
		answer := string(ann.Do(t, http.MethodPost, ImportPath+"?partial=true&stream=true"+query, file).Body)
		Same(t, answer, strings.Contains(answer, `"added":2`) && strings.Contains(answer, "1 still to be added; run the import again in 30 minutes"), true)
	}
	Same(t, "links so far", len(in.Everything(t)), 2)
	in.Clock.Advance(Day)
	ann.ExpectImport(t, file, "", "1 added, 2 unchanged")
}

func TestAPartialImportSaysHowManyLinksRemainAndWhenTheyFit(t *testing.T) {
	t.Parallel()
	in := Start(t, "--user-limit", "6/h")
	for rows, want := range map[int]string{
		10: "4 still to be added; run the import again in 40 minutes",
		19: "13 still to be added; the rate limit has room for 6 in 60 minutes, so run the import 3 more times",
	} {
		name := fmt.Sprint("user", rows)
		member, file := in.Through(in.Member(t, name)), numberedRows("key,url", name+"-%d,e.com", rows)+"bad,no url\n"
		for _, query := range []string{"&dry_run=true", ""} {
			answer := string(member.Do(t, http.MethodPost, ImportPath+"?partial=true&stream=true"+query, file).Body)
			Same(t, answer, strings.Contains(answer, want), true)
		}
	}
}

func TestTheImportPageAsksAboutAnAmbiguousFileAndReportsAsText(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := in.Person(t, "ann", "member")
	send := func(htmx string, fields ...string) pithtest.Response {
		const file = "short_url,url,created,<i>x</i>\nbit.ly/a,e.com,03/04/2025,\nbit.ly/<b> x,e.com,,\n"
		return ann.Do(t, http.MethodPost, "/-/import", UploadForm(file, fields...), "Content-Type", UploadType, "HX-Request", htmx)
	}
	ExpectHTML(t, send(""), http.StatusUnprocessableEntity, `id="field-date_order-problem"`, "use “Order of dates”: mdy or dmy")
	ExpectHTML(t, send("true", "date_order", "dmy", "dry_run", "on"), http.StatusOK, "<!--2/2-->", "1 link would be added")
	Same(t, "links after a dry run", len(in.Everything(t)), 0)
	r := send("", "date_order", "dmy", "add_tags", "old, print")
	ExpectHTML(t, r, http.StatusOK, "1 link was added", "1 failed", "will go on being served there", "&lt;b&gt; x", "&lt;i&gt;x")
	Same(t, "markup from the file", bytes.Contains(r.Body, []byte("<b>")) || bytes.Contains(r.Body, []byte("<i>")), false)
	l := in.Get(t, "a")
	Same(t, "the link", fmt.Sprint(l.Owner, l.Tags, l.CreatedAt.Month()), "ann[old print] April")
}

func TestTheImportPageOffersToImportInPartsPastTheRateLimit(t *testing.T) {
	t.Parallel()
	in := Start(t, "--user-limit", "1/h")
	ann := in.Person(t, "ann", "member")
	send := func(fields ...string) pithtest.Response {
		return ann.Do(t, http.MethodPost, "/-/import", UploadForm("e.com/1\ne.com/2\n", fields...), "Content-Type", UploadType)
	}
	ExpectHTML(t, send(), http.StatusTooManyRequests, `id="field-partial-problem"`, "use “Import in parts” to import")
	Same(t, "links", len(in.Everything(t)), 0)
	ExpectHTML(t, send("partial", "on"), http.StatusOK, "1 link was added", "Too many new links")
}
