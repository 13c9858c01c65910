package server_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pith/internal/account"
	"pith/internal/link"
	"pith/internal/testkit/pithtest"
	"pith/internal/transfer/archive"
	"pith/internal/web/api"
)

// expectMerge imports the furnished instance into one that is in use.
func expectMerge(t *testing.T, in *instance, file string) {
	in.addUser(t, "seller", "member")
	in.addUser(t, "colleague", "member")
	call[api.User](t, in.Client, http.MethodPatch, "/users/colleague", object{"email": "seller@example.com"})
	for key, fields := range map[string]object{
		"menu": {"url": someURL + "ours"}, "off": {"url": someURL + "ours"}, "docs": {"url": someURL + "docs"}, "long": {"url": someURL},
		"purged": {"url": someURL + "ours"}, "menü": {"url": someURL + "colleagues", "owner": "colleague"},
	} {
		in.Create(t, with(fields, object{"key": key}))
	}
	in.Delete(t, "long")
	in.Visit(t, "menu")
	in.AwaitClicks(t)
	tokensOfKnownUsers := func() []api.Token {
		return slices.DeleteFunc(call[api.Tokens](t, in.Client, http.MethodGet, "/tokens", nil).Tokens, func(token api.Token) bool { return token.User == "boss" })
	}
	ours, tokens := in.everything(t), tokensOfKnownUsers()

	dry := in.load(t, file, "dry_run=true")
	same(t, "the links after a dry run", in.everything(t), ours)
	s := in.load(t, file, "")
	same(t, "what the dry run foretold", outcomeOf(dry), outcomeOf(s))
	var remarks []string
	for _, r := range s.Remarks {
		remarks = append(remarks, r.Text)
	}
	same(t, "the remarks", remarks, []string{
		`"menu" already leads elsewhere here, and was left as it is`,
		`"Menü" would capture visits meant for "menü", which has another owner, and was left as it is`,
		`its key is taken, so it comes in under its alias "菜单/1"`,
		`"long" belongs to a link that was deleted here, and was left as it is`,
		`"off" already leads elsewhere here, and was left as it is`,
	})
	same(t, "unchanged, failed and all", []int64{s.Unchanged, s.Failed, s.Added + 3}, []int64{1, 2, int64(s.Rows)})
	for _, l := range ours {
		if l.DeletedAt == nil {
			same(t, "a link that was here", in.Get(t, l.Key), l)
		}
	}
	same(t, "the tokens", tokensOfKnownUsers(), tokens)
	same(t, "seller's password", newPerson(in.Client).signIn(t, "seller", userPassword).Status != http.StatusSeeOther, true)

	in.AwaitClicks(t)
	all, total := in.everything(t), int64(0)
	for _, l := range all {
		total += l.Clicks - l.ImportedClicks
	}
	same(t, "the instance's clicks", call[api.Stats](t, in.Client, http.MethodGet, "/stats?from=2030-01-01&to=2030-02-01", nil).Clicks, total)
	same(t, "a second import", in.load(t, file, "").Added, 0)
	_, records, _ := strings.Cut(file, "\n")
	same(t, "another file of the same links", in.load(t, `{"pith_export":1, "scope":"instance"}`+"\n"+records, "").Added, 0)
	same(t, "the links after those", in.everything(t), all)

	in.ExpectRedirect(t, "purged", someURL+"ours")
	in.ExpectRedirect(t, "Men%C3%BC", someURL+"colleagues")
	in.ExpectRedirect(t, "again", someURL+"second")
	in.ExpectRedirect(t, "barred", "https://spam.example/")
	in.ExpectStatus(t, "deleted", http.StatusGone)
	in.As("Host", secondDomain).ExpectRedirect(t, "menu", someURL+"menu")
	in.CreateMany(t, 40, func(i int) object { return with(numbered(i), object{"strategy": "counter"}) }) // past the IDs that it had leased
}

func TestAnExportJoinsTheLinksOfAnInstanceInUse(t *testing.T) { expectMerge(t, start(t), keptExport()) }

func TestAKeyThatWasLeftOutDoesNotLaterPassForImported(t *testing.T) {
	t.Parallel()
	from, in := start(t), start(t)
	from.Create(t, object{"key": "docs/api", "url": someURL + "api"})
	file := from.export(t, "")
	in.addUser(t, "writer", "member")
	in.Create(t, object{"key": "docs", "url": someURL, "forward_path": true, "owner": "writer"})
	same(t, "the first import", in.load(t, file, "").Failed, 1)

	in.Patch(t, "docs", object{"forward_path": false})
	s := in.load(t, file, "")
	same(t, "unchanged and failed", []int64{s.Unchanged, s.Failed}, []int64{0, 1})
	same(t, "the advice", strings.Contains(s.Remarks[0].Text, "add an empty line"), true)
	same(t, "added by following it", in.load(t, file+"\n", "").Added, 1)
	in.ExpectRedirect(t, "docs/api", someURL+"api")
}

func TestALaterExportSaysWhenANewKeyMakesASecondLink(t *testing.T) {
	t.Parallel()
	from, in := start(t), start(t)
	from.Create(t, object{"key": "menu", "url": someURL})
	in.expectImport(t, from.export(t, ""), "", "1 added")
	from.Patch(t, "menu", object{"aliases": []string{"card"}})
	s := in.load(t, from.export(t, ""), "")
	same(t, "the warning", strings.Contains(fmt.Sprint(s.Remarks), `"card" comes in as a second link`), true)
	in.ExpectRedirect(t, "card", someURL)
}

func TestRunningServersAnswerForRestoredLinks(t *testing.T) {
	t.Parallel()
	counting := []string{"--key-strategy", "counter", "--key-length", "3"}
	from := start(t, counting...)
	links := from.CreateMany(t, 30, numbered)
	from.Delete(t, links[0].Key)
	filtering := start(t, counting...)
	ranging := filtering.another(t, append(counting, "--filter-mib", "0")...)
	for _, node := range []*instance{filtering, ranging} {
		node.ExpectStatus(t, links[1].Key, http.StatusNotFound)
	}
	move(t, filtering.db, filtering.clock, from.export(t, ""))

	keys := keysOf(links)
	for _, node := range []*instance{filtering, ranging, filtering.another(t, append(counting, "--filter-mib", "0")...)} {
		node.ExpectStatus(t, links[0].Key, http.StatusGone)
		for _, l := range links[1:] {
			node.ExpectRedirect(t, l.Key, l.URL)
		}
		same(t, "an ID", node.Get(t, links[1].Key).ID, links[1].ID)
		keys = append(keys, keysOf(node.CreateMany(t, 30, numbered))...)
	}
	same(t, "distinct keys", distinct(keys), len(keys))
}

func TestAnInterruptedRestoreFinishesWhenRunAgain(t *testing.T) {
	t.Parallel()
	from := start(t)
	links := from.CreateMany(t, 520, numbered)
	for _, l := range append(links[:3:3], links[517:]...) {
		from.Visit(t, l.Key)
	}
	from.AwaitClicks(t)
	file, db := from.export(t, ""), newDatabase(t)

	store := openStore(t, db, from.clock)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	restoring := archive.Restoring{Progress: func(done, _ int64) {
		if done > 0 {
			interrupt()
		}
	}}
	result, err := archive.NewService(archive.Options{Store: store}).Restore(ctx, account.Admin(), strings.NewReader(file), restoring)
	same(t, "the first run", []any{result.Added, err != nil}, []any{int64(500), true})

	in := startOn(t, db, from.clock)
	in.expectImport(t, file, "", "20 added, 500 unchanged, 6 visits")
	in.expectImport(t, file, "", "520 unchanged, 6 known")
	sameFile(t, "the export", in.export(t, ""), file)
}

func TestADamagedExportIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	in, file := start(t), keptExport()
	lines := strings.SplitAfter(file, "\n")
	empty, last := in.export(t, ""), len(lines)-2
	zipped := func(text string) string {
		var b bytes.Buffer
		w := gzip.NewWriter(&b)
		must(w.Write([]byte(text)))
		same(t, "closing", w.Close(), nil)
		return b.String()
	}
	edited := func(old, with string) string {
		same(t, "the file has "+old, strings.Contains(file, old), true)
		return strings.Replace(file, old, with, 1)
	}
	for _, c := range [][2]string{
		{strings.Join(lines[:last], ""), "cut short"}, {file[:len(file)/2], "cut short"}, {file[:len(file)-3], "cut short"}, {lines[0][:18], "cut short"},
		{zipped(file)[:900], "cut short"}, {zipped(file)[:len(zipped(file))-4], "cut short"},
		{strings.Join(lines[:last-1], "") + lines[last], "its last line says"}, {file + file, "after the end"},
		{edited(`"pith_export":1`, `"pith_export":99`), "upgrade it first"},
		{edited(`"title":"Edited"`, `"colour":"red"`), `"colour" is not part of the format`},
		{edited(`"title":"Edited"`, `"title":7`), "title cannot be a JSON number"},
		{edited(`"notes":"one`, `"notes":"\u0000`), "NUL"},
		{edited(`"url":"https://example.com/second"`, `"url":"javascript:alert(1)"`), "never allowed"},
		{edited(`"url":"https://example.com/second"`, `"url":"https://example.com/\r\nX: y"`), "printable ASCII"},
		{edited(`"redirect_status":301`, `"redirect_status":200`), "redirect_status"},
		{edited(`"key":"long"`, `"key":"a\nb"`), "one line"},
		{edited(`{"domain":{"name":"other.example"`, `{"domain":{"name":"third.example"`), "no earlier line has the domain"},
		{edited(`{"team":{"name":"Sales"}}`, `{}`), "one record"},
		{edited(`"role":"viewer"`, `"role":"king"`), "role"},
	} {
		if p := expectProblem(t, in.Do(t, http.MethodPost, importPath, c[0]), 422, ""); !strings.Contains(p.Detail, c[1]) {
			t.Errorf("got %q, want %q", p.Detail, c[1])
		}
	}
	expectProblem(t, in.Do(t, http.MethodPost, importPath+"?overwrite=true", file), 422, "overwrite")
	sameFile(t, "the instance", in.export(t, ""), empty)
	expectProblem(t, in.member(t, "member").Do(t, http.MethodPost, importPath, file), 403, "")
	expectProblem(t, start(t, "--public-url", "https://"+secondDomain).Do(t, http.MethodPost, importPath, file), 422, "")

	// As an editor on Windows would save it, without its last record.
	s := in.load(t, zipped("\uFEFF"+strings.ReplaceAll(strings.Join(lines[:last-1], ""), "\n", "\r\n")+"\r\n"+`{"end":{}}`), "")
	same(t, "links added", s.Added, int64(strings.Count(file, `{"link":{`)))
}

func TestAnExportHasOnlyWhatItsCallerMayRead(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.load(t, keptExport(), "")
	in.AwaitClicks(t)
	seller := in.token(t, object{"user": "seller"})
	seller.Create(t, object{"url": someURL + "secret", "key": "private", "password": linkPassword})
	seller.Patch(t, "private", object{"title": "Twice"})
	seller.Create(t, object{"url": someURL, "key": "dropped"})
	seller.Delete(t, "dropped")
	file := exportWith(t, seller, "")
	for _, c := range []*pithtest.Client{seller, in.token(t, object{"user": "invited", "scopes": []string{"read"}}), in.token(t, object{"scopes": []string{"write"}})} {
		for _, secret := range []string{"argon2", `"sha256"`, "counter_secret", `{"user"`, "listed_host", "unknown_keys"} {
			same(t, "the export has "+secret, strings.Contains(exportWith(t, c, ""), secret), false)
		}
	}
	for _, format := range []string{"jsonl", "csv", "nginx"} {
		own, elsewhere := exportWith(t, seller, "format="+format), exportWith(t, in.token(t, object{"domain": secondDomain}), "format="+format)
		same(t, format, []bool{strings.Contains(own, "/menu"), strings.Contains(own, "again"), strings.Contains(own, "purged"), strings.Contains(elsewhere, "again")},
			[]bool{true, false, false, false})
	}
	same(t, "an admin's filter keeps hashes", strings.Contains(in.export(t, "key=private"), "argon2"), true)

	to := start(t)
	s := to.load(t, file, "")
	same(t, "the links", keysOf(to.everything(t)), []string{"menu", "private", "dropped"})
	same(t, "visits", s.VisitsAdded, int64(len(call[api.Visits](t, seller, http.MethodGet, "/visits", nil).Visits)))
	same(t, "the owner", to.Get(t, "menu").Owner, "admin")
	same(t, "the clicks", call[api.Stats](t, to.Client, http.MethodGet, "/stats?to=2030-02-01", nil).Clicks, in.Get(t, "menu").Clicks)
	to.ExpectStatus(t, "dropped", http.StatusGone)
	to.ExpectStatus(t, "private", http.StatusGone)
	call[api.Link](t, to.Client, http.MethodPost, "/links/private/restore", object{"version": 1})
	to.ExpectStatus(t, "private", http.StatusGone)

	dashboard := newPerson(in.Client)
	dashboard.signIn(t, "seller", userPassword)
	expectHTML(t, dashboard.get(t, "/-/links?tag=z"), http.StatusOK, `href="/-/export?format=csv&amp;tag=z"`)
	r := dashboard.get(t, "/-/export?format=csv&tag=z&sort=clicks")
	same(t, "the download", []string{string(r.Body), r.Header.Get("Content-Disposition")},
		[]string{exportWith(t, seller, "format=csv&tag=z"), `attachment; filename="pith-links.csv"`})
	expectHTML(t, dashboard.get(t, "/-/export?format=pdf"), http.StatusUnprocessableEntity, "must be jsonl, csv or nginx")
}

// meddler runs something once the first part of an answer has been written.
type meddler struct {
	*httptest.ResponseRecorder
	meddle func()
}

func (m *meddler) Write(p []byte) (int, error) {
	if m.Body.Len() == 0 {
		m.meddle()
	}
	return m.ResponseRecorder.Write(p)
}

func TestAnExportIsOfOneMomentAndEndsWithItsCallersRights(t *testing.T) {
	t.Parallel()
	in := start(t)
	links := in.CreateMany(t, 510, numbered)
	before := in.export(t, "")
	onDatabase(t, in.db, in.clock, func(local http.Handler) {
		w := &meddler{httptest.NewRecorder(), func() {
			in.Delete(t, links[509].Key)
			in.Create(t, numbered(-1))
		}}
		local.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, exportPath, nil))
		sameFile(t, "the export", w.Body.String(), before)
	})

	actor := account.Admin()
	w := &meddler{httptest.NewRecorder(), func() { actor.Role = account.ViewerRole }}
	who := func(context.Context) (account.Actor, error) { return actor, nil }
	err := archive.NewService(archive.Options{Store: openStore(t, in.db, in.clock)}).Export(t.Context(), who, link.Filter{}, w)
	same(t, "the outcome", fmt.Sprint(err, strings.Contains(w.Body.String(), `{"end"`)), "your rights have changed; start the export again false")
}

func TestARestoreTakesNoTimeThatCouldNotBeShownOrExportedAgain(t *testing.T) {
	t.Parallel()
	in := start(t)
	const late = `"9999-12-31T23:00:00-05:00"`
	const link = `{"link":{"id":1,"version":1,"key":"a","owner":"admin","url":"https://example.com/","redirect_status":302,"origin":"custom",`
	const whole = link + `"created_at":"2030-01-01T00:00:00Z"`
	for _, records := range []string{
		link + `"created_at":"1900-01-01T00:00:00Z"`,
		whole + `,"expires_at":` + late,
		whole + `,"last_click_at":` + late,
		whole + "}}\n" + `{"visit":{"id":1,"link":1,"key":"a","at":` + late,
		whole + "}}\n" + `{"quarter":{"link":1,"start":` + late,
		whole + "}}\n" + `{"imported_second":{"link":1,"visits":1,"at":` + late,
		whole + "}}\n" + `{"tombstone":{"key":"b","link":1,"version":1,"owner":"admin","recyclable_from":` + late,
	} {
		r := in.Do(t, http.MethodPost, api.Prefix+"/import", `{"pith_export":1,"scope":"links"}`+"\n"+records+"}}\n"+`{"end":{}}`)
		if r.Status != http.StatusUnprocessableEntity || !strings.Contains(r.Problem().Detail, "1970 to 9999") {
			t.Errorf("%s: got %v", records, r)
		}
	}
}

func TestARestoreWarnsOnlyOfWebhooksThatWillSend(t *testing.T) {
	t.Parallel()
	enabled := regexp.MustCompile(`(?m)^(\{"webhook".*)"disabled":true,`).ReplaceAllString(keptExport(), "$1")
	for file, want := range map[string]bool{keptExport(): false, enabled: true} {
		notes := start(t).load(t, file, "dry_run=true").Notes
		same(t, "a warning", strings.Contains(strings.Join(notes, " "), "webhooks"), want)
	}
}
