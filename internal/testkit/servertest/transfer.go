package servertest

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// localCall expects success.
func localCall(t testing.TB, local http.Handler, method, path, body string) string {
	t.Helper()
	w := httptest.NewRecorder()
	local.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)))
	if w.Code != http.StatusOK {
		t.Fatalf("%s %s: %d %s", method, path, w.Code, w.Body)
	}
	return w.Body.String()
}

// Move imports a file, if there is one, and exports.
func Move(t testing.TB, db string, clock *Clock, file string) (exported string) {
	t.Helper()
	OnDatabase(t, db, clock, func(local http.Handler) {
		if file != "" {
			localCall(t, local, http.MethodPost, ImportPath, file)
		}
		exported = localCall(t, local, http.MethodGet, ExportPath, "")
	})
	return exported
}

// The API's path for exports, and the second domain of a furnished instance.
const (
	ExportPath   = api.Prefix + "/export"
	SecondDomain = "other.example"
)

// Export returns an export with the given query string.
func (in *Instance) Export(t testing.TB, query string) string { return ExportWith(t, in.Client, query) }

// ExportWith returns the export that a client gets.
func ExportWith(t testing.TB, c *pithtest.Client, query string) string {
	t.Helper()
	r := c.Do(t, http.MethodGet, ExportPath+"?"+query, nil)
	if r.Status != http.StatusOK {
		t.Fatalf("exporting %q: %v", query, r)
	}
	return string(r.Body)
}

// UploadType is the content type of UploadForm.
const UploadType = "multipart/form-data; boundary=part"

// UploadForm is what the import page sends: the file, and then names and values in turn.
func UploadForm(file string, fields ...string) string {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.SetBoundary("part")
	fmt.Fprint(Must(form.CreateFormFile("file", "links.csv")), file)
	for i := 0; i < len(fields); i += 2 {
		fmt.Fprint(Must(form.CreateFormField(fields[i])), fields[i+1])
	}
	form.Close()
	return body.String()
}

// Through returns the same server as another client sees it.
func (in *Instance) Through(c *pithtest.Client) *Instance {
	return &Instance{Client: c, Clock: in.Clock, server: in.server}
}

// ImportPath is the API's path for imports.
const ImportPath = api.Prefix + "/import"

// Load imports a file with the given query string.
func (in *Instance) Load(t testing.TB, file, query string) api.ImportSummary {
	t.Helper()
	return pithtest.Call[api.ImportSummary](t, in.Client, http.MethodPost, ImportPath+"?"+query, file)
}

// OutcomeOf lists the counts that are not 0, and then the lines with errors (!) and warnings (?).
func OutcomeOf(s api.ImportSummary) string {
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

// ExpectImport also checks that a dry run foretells the outcome, and changes nothing.
func (in *Instance) ExpectImport(t testing.TB, file, query, want string) api.ImportSummary {
	t.Helper()
	before := in.Everything(t)
	Same(t, "the dry run", OutcomeOf(in.Load(t, file, query+"&dry_run=true")), want)
	Same(t, "the links after a dry run", in.Everything(t), before)
	s := in.Load(t, file, query)
	if OutcomeOf(s) != want {
		t.Fatalf("got %s, want %s: %+v", OutcomeOf(s), want, s.Remarks)
	}
	return s
}
