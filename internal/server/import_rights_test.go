package server_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
)

const uploadType = "multipart/form-data; boundary=part"

// uploadForm is what the import page sends: the file, and then names and values in turn.
func uploadForm(file string, fields ...string) string {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.SetBoundary("part")
	fmt.Fprint(must(form.CreateFormFile("file", "links.csv")), file)
	for i := 0; i < len(fields); i += 2 {
		fmt.Fprint(must(form.CreateFormField(fields[i])), fields[i+1])
	}
	form.Close()
	return body.String()
}

var _ = permit(
	permission{route: "POST /api/v1/import", access: forWriters, body: "example.com"},
	permission{route: "POST /api/v1/import", access: forAdmins, path: importPath + "?keep_domains=true", body: "example.com"},
	permission{route: "GET /-/import", access: forWriters},
	permission{route: "POST /-/import", access: forWriters, body: uploadForm("example.com"), header: []string{"Content-Type", uploadType}},
)

func (in *instance) as(c *pithtest.Client) *instance {
	return &instance{Client: c, clock: in.clock, server: in.server}
}

func TestAMembersImportReachesOnlyTheirOwnLinks(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.addTeam(t, "Sales")
	ann := in.as(in.member(t, "ann", "Sales"))
	in.expectImport(t, "key,url,clicks\nmenu,e.com/secret,1\n", "", "1 added")
	in.expectImport(t, "key,url\nhers,e.com/hers\n", "owner=ann", "1 added")
	call[object](t, in.Client, http.MethodPatch, "/hosts/block", object{"add": []string{"bad.example"}})

	// A right guess at the destination is answered as a wrong one is.
	right, wrong := ann.load(t, "key,url,clicks\nmenu,e.com/secret,9\n", "overwrite=true"), ann.load(t, "key,url,clicks\nmenu,e.com/guess,9\n", "overwrite=true")
	right.Columns, wrong.Columns = nil, nil // they quote the file
	same(t, "the answers", right, wrong)
	same(t, "what they give away", outcomeOf(right)+fmt.Sprint(strings.Contains(right.Remarks[0].Text, "secret")), "1 failed, 2!false")
	same(t, "the admin's link", fmt.Sprint(in.Get(t, "menu").URL, in.Get(t, "menu").Clicks), "https://e.com/secret1")

	ann.expectImport(t, "key,url\nMenu,e.com/a\nmenu!,e.com/a\nblocked,bad.example\nhers,e.com/new\nnew,e.com/b\n", "overwrite=true&team=Sales", "1 added, 1 updated, 3 failed, 2!, 3!, 4!")
	same(t, "her new link", in.Get(t, "new").Owner+" "+*in.Get(t, "new").Team, "ann Sales")
	expectProblem(t, ann.Do(t, http.MethodPost, importPath+"?owner=admin", "e.com"), http.StatusForbidden, "owner")

	bound := in.as(in.token(t, object{"domain": fixtures["domain"](t, in, "own")}))
	same(t, "a token for one domain", outcomeOf(bound.load(t, "short_url,url\nold.example/a,e.com\n"+in.Base+"/b,e.com\n", "")), "1 added, 1 failed, 3!")
	same(t, "its link", in.leadsTo(t, "own.example", "a"), "https://e.com/")
}

func TestAPartialImportStopsAtTheRateLimitAndGoesOnLater(t *testing.T) {
	t.Parallel()
	in := start(t, "--user-limit", "2/h")
	ann := in.as(in.member(t, "ann"))
	const file = "e.com/1\ne.com/2\ne.com/3\n"
	for _, query := range []string{"&dry_run=true", ""} {
		answer := string(ann.Do(t, http.MethodPost, importPath+"?partial=true&stream=true"+query, file).Body)
		same(t, answer, strings.Contains(answer, `"added":2`) && strings.Contains(answer, "1 still to be added; run the import again in 30 minutes"), true)
	}
	same(t, "links so far", len(in.everything(t)), 2)
	in.clock.advance(day)
	ann.expectImport(t, file, "", "1 added, 2 unchanged")
}

func TestAPartialImportSaysHowManyLinksRemainAndWhenTheyFit(t *testing.T) {
	t.Parallel()
	in := start(t, "--user-limit", "6/h")
	for rows, want := range map[int]string{
		10: "4 still to be added; run the import again in 40 minutes",
		19: "13 still to be added; the rate limit has room for 6 in 60 minutes, so run the import 3 more times",
	} {
		name := fmt.Sprint("user", rows)
		member, file := in.as(in.member(t, name)), numberedRows("key,url", name+"-%d,e.com", rows)+"bad,no url\n"
		for _, query := range []string{"&dry_run=true", ""} {
			answer := string(member.Do(t, http.MethodPost, importPath+"?partial=true&stream=true"+query, file).Body)
			same(t, answer, strings.Contains(answer, want), true)
		}
	}
}

func TestTheImportPageAsksAboutAnAmbiguousFileAndReportsAsText(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := in.person(t, "ann", "member")
	send := func(htmx string, fields ...string) pithtest.Response {
		const file = "short_url,url,created,<i>x</i>\nbit.ly/a,e.com,03/04/2025,\nbit.ly/<b> x,e.com,,\n"
		return ann.do(t, http.MethodPost, "/-/import", uploadForm(file, fields...), "Content-Type", uploadType, "HX-Request", htmx)
	}
	expectHTML(t, send(""), http.StatusUnprocessableEntity, `id="field-date_order-problem"`, "use “Order of dates”: mdy or dmy")
	expectHTML(t, send("true", "date_order", "dmy", "dry_run", "on"), http.StatusOK, "<!--2/2-->", "1 link would be added")
	same(t, "links after a dry run", len(in.everything(t)), 0)
	r := send("", "date_order", "dmy", "add_tags", "old, print")
	expectHTML(t, r, http.StatusOK, "1 link was added", "1 failed", "will go on being served there", "&lt;b&gt; x", "&lt;i&gt;x")
	same(t, "markup from the file", bytes.Contains(r.Body, []byte("<b>")) || bytes.Contains(r.Body, []byte("<i>")), false)
	l := in.Get(t, "a")
	same(t, "the link", fmt.Sprint(l.Owner, l.Tags, l.CreatedAt.Month()), "ann[old print] April")
}

func TestTheImportPageOffersToImportInPartsPastTheRateLimit(t *testing.T) {
	t.Parallel()
	in := start(t, "--user-limit", "1/h")
	ann := in.person(t, "ann", "member")
	send := func(fields ...string) pithtest.Response {
		return ann.do(t, http.MethodPost, "/-/import", uploadForm("e.com/1\ne.com/2\n", fields...), "Content-Type", uploadType)
	}
	expectHTML(t, send(), http.StatusTooManyRequests, `id="field-partial-problem"`, "use “Import in parts” to import")
	same(t, "links", len(in.everything(t)), 0)
	expectHTML(t, send("partial", "on"), http.StatusOK, "1 link was added", "Too many new links")
}
