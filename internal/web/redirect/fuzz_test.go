package redirect_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	. "pith/internal/testkit/servertest"
)

func FuzzVisit(f *testing.F) {
	cases := ReadJSON[pathCases](f, CasesDir, "paths.json")
	for _, c := range cases.Visits {
		path, query, _ := strings.Cut(c.Path[1:], "?")
		f.Add(path, query)
	}
	for _, query := range []string{"own=2", "a=%", "a#b", "a=%0D%0ALocation:+x", "\xff=\"<>", "&&=&?", "%6Fwn&own"} {
		f.Add("menu", query)
	}
	for _, path := range []string{"/menu", "./menu", "docs/../menu", "docs%2Fapi", "menu%", "menu\xe2\x80", "menu+!/", "-", "-/static/%2e%2e", "api//v1", strings.Repeat("a.", 500)} {
		f.Add(path, "")
	}
	in := Start(f)
	for i, key := range cases.Keys {
		in.Create(f, Object{"url": NumberedURL(i) + "?own=1#end", "key": key, "forward_query": true})
	}

	f.Fuzz(func(t *testing.T, path, query string) {
		// Anything else is not one request line, or never gets past net/http.
		if len(path)+len(query) > 8000 || strings.Contains(path, "?") || strings.ContainsFunc(path+query, func(r rune) bool { return r <= ' ' || r == 0x7f }) {
			return
		}
		r := in.Visit(t, path+"?"+query)
		decoded, malformed := url.PathUnescape(path)
		exact := slices.Index(cases.Keys, norm.NFC.String(decoded))
		first, _, _ := strings.Cut(path, "/")

		switch {
		case r.Status == http.StatusFound:
			head, forwarded, _ := strings.Cut(r.Location(), "?")
			if !strings.HasPrefix(head, SomeURL) || exact >= 0 && head != NumberedURL(exact) {
				t.Fatalf("redirected to the wrong link: %v", r)
			}
			forwarded, whole := strings.CutSuffix(forwarded, "#end")
			if !whole || strings.ContainsFunc(forwarded, func(r rune) bool { return r <= ' ' || r > '~' || r == '#' }) {
				t.Fatalf("the query got out of its place: %v", r)
			}
			if want, err := url.PathUnescape(query); err == nil {
				if got, _ := url.PathUnescape(forwarded); !strings.HasSuffix(got, want) {
					t.Fatalf("the query was changed: %v", r)
				}
			}
		case r.Status == http.StatusSeeOther && first == "-" && strings.HasPrefix(r.Location(), "/-/"): // the dashboard's own
		case exact >= 0 || r.Location() != "":
			t.Fatalf("got %v", r)
		case r.Status == http.StatusNotFound:
		case r.Status == http.StatusBadRequest && malformed != nil:
		case r.Status < http.StatusInternalServerError && (first == "-" || first == "api" || first == "rest"): // not a visit
		case r.Status == http.StatusOK && (path == "" || first == "robots.txt"):
		case r.Status == http.StatusOK && strings.Contains(decoded, "+"): // a preview
		default:
			t.Fatalf("got %v", r)
		}
	})
}
