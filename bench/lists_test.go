package bench

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"pith/internal/link"
	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// withLinks returns a SQLite instance with n links. PITH_BENCH_DIR keeps it for the next run.
func withLinks(b *testing.B, n int) instance {
	in := open(b, filepath.Join(cmp.Or(os.Getenv("PITH_BENCH_DIR"), b.TempDir()), fmt.Sprintf("links-%d.db", n)))
	if len(get[api.Page](b, in, "/links?limit=1").Links) == 0 {
		in.addLinks(b, n)
	}
	in.call(b, http.MethodGet, fmt.Sprint("/links/id:", n), nil)
	return in
}

// BenchmarkLists asks for first pages from two stores in turn, one with ten times the links of the other.
func BenchmarkLists(b *testing.B) {
	few := pithtest.Size(10_000, 100_000)
	stores := [2]instance{withLinks(b, few), withLinks(b, 10*few)}
	for _, c := range []struct{ name, query string }{
		{"newest", ""},
		{"by-clicks", "sort=-clicks"},
		{"by-key", "sort=key"},
		{"tag", "tag=campaign-7"},
		{"owner", "owner=nobody"},
		{"state", "state=expired"},
		{"search-common", "q=winter"},
		{"search-one-in-100", "q=campaign-77"},
		{"search-one-url", "q=" + destination(link.ID(4321))[8:53]},
		{"search-nothing", "q=zebra+crossing"},
	} {
		b.Run(c.name, func(b *testing.B) { compare(b, stores, "/links?"+c.query) })
	}
}
