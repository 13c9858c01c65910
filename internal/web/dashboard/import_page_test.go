package dashboard_test

import (
	"encoding/base64"
	"html"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

// importForm sends the import page's form as a browser would, with the controls as the last answer left them.
type importForm struct {
	person   *Person
	controls map[string]string
}

var (
	menuState  = regexp.MustCompile(`name="(columns)" value="([^"]*)"`)
	menuChoice = regexp.MustCompile(`(?s)name="(column_\d+)".*?<option value="([^"]*)" selected`)
)

func (f *importForm) send(t *testing.T, file string, changes ...string) pithtest.Response {
	t.Helper()
	for i := 0; i < len(changes); i += 2 {
		delete(f.controls, changes[i])
	}
	for _, name := range slices.Sorted(maps.Keys(f.controls)) {
		changes = append(changes, name, f.controls[name])
	}
	r := f.person.Do(t, http.MethodPost, "/-/import", UploadForm(file, changes...), "Content-Type", UploadType)
	f.controls = map[string]string{}
	for _, m := range slices.Concat(menuState.FindAllSubmatch(r.Body, -1), menuChoice.FindAllSubmatch(r.Body, -1)) {
		f.controls[string(m[1])] = html.UnescapeString(string(m[2]))
	}
	return r
}

func TestTheImportPageAsksAgainUntilTheUserHasChosen(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := in.Person(t, "ann", "member")
	const czech, asked = "Zkratka;Cíl;Poznámka\ntýden;https://e.com/a;Jarní leták\n", http.StatusUnprocessableEntity

	form := &importForm{person: ann}
	for _, changes := range [][]string{nil, nil, {"column_2", "notes"}, nil} {
		ExpectHTML(t, form.send(t, czech, changes...), asked, "could hold the keys", `name="confirm_columns"`)
	}
	Same(t, "links", len(in.Everything(t)), 0)
	ExpectHTML(t, form.send(t, czech, "confirm_columns", "on", "dry_run", "on"), http.StatusOK, "A new key")
	ExpectHTML(t, form.send(t, czech, "dry_run", "on"), http.StatusOK, "A new key")
	ExpectHTML(t, form.send(t, czech, "column_0", "key", "dry_run", "on"), http.StatusOK, in.Base+"/týden")
	ExpectHTML(t, form.send(t, czech, "column_0", "", "dry_run", "on"), http.StatusOK, "A new key")

	const customers = "key,url,email,status\na,https://e.com/a,a@e.com,inactive\n"
	form = &importForm{person: ann}
	for range 2 {
		ExpectHTML(t, form.send(t, customers), asked, "would disable links", "Read the columns as shown")
	}
	ExpectHTML(t, form.send(t, customers, "confirm_columns", "on"), http.StatusOK, "1 link was added")
}

func TestTheImportPagesMenusHoldForACorrectedFileThatWouldStopWithoutThem(t *testing.T) {
	t.Parallel()
	in := Start(t)
	form := &importForm{person: in.Person(t, "ann", "member")}
	const header = "Zkratka,url,expires\n"
	form.send(t, header+"a,https://e.com/a,2040-01-01\n")
	ExpectHTML(t, form.send(t, header+"a,https://e.com/a,2040-01-01\n", "column_0", "key", "column_2", ""), http.StatusOK, "1 link was added")
	ExpectHTML(t, form.send(t, "\n"), http.StatusUnprocessableEntity, "empty")
	ExpectHTML(t, form.send(t, header+"a,https://e.com/other,2040-01-01\n", "overwrite", "on"), http.StatusOK, "1 link was updated")

	form = &importForm{person: form.person}
	form.send(t, "key,url,expires\nb,https://e.com/b,\n", "dry_run", "on")
	form.send(t, "key,url,expires\nb,https://e.com/b,\n", "dry_run", "on", "column_2", "")
	ExpectHTML(t, form.send(t, "key,url,expires\nb,https://e.com/b,2040-01-01\n"), http.StatusOK, "1 link was added")
}

func TestTheImportPageOffersTheBrowsersZoneForTimesThatNameNone(t *testing.T) {
	t.Parallel()
	form := &importForm{person: Start(t).Person(t, "ann", "member")}
	form.person.Cookies["pith_zone"] = "Europe/Prague"
	for expiry, offered := range map[string]bool{"2040-01-01": true, "2040-01-01 10:00 CST": false} {
		r := form.send(t, "key,url,expires\na,e.com,"+expiry+"\n")
		ExpectHTML(t, r, http.StatusUnprocessableEntity, `id="field-tz-problem"`)
		Same(t, expiry, strings.Contains(string(r.Body), `value="Europe/Prague"`), offered)
	}
}

func TestTheDownloadOfErrorsNamesARowThatCouldNotBeRead(t *testing.T) {
	t.Parallel()
	form := &importForm{person: Start(t).Person(t, "ann", "member")}
	m := regexp.MustCompile(`base64,([^"]*)" download="errors.csv"`).FindSubmatch(form.send(t, "key,url\na,https://e.com/a,extra\n").Body)
	list := string(Must(base64.StdEncoding.DecodeString(string(m[1]))))
	Same(t, list, strings.Contains(list, "\n2,a,https://e.com/a,"), true)
}
