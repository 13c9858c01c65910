package transfer_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func TestEachImportCaseGivesItsResult(t *testing.T) {
	t.Parallel()
	for name, c := range pithtest.ImportCases(t, importCases) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var serverFlags []string
			query := url.Values{}
			for pair := range slices.Chunk(c.Flags, 2) {
				if pair[0] == "--public-url" {
					serverFlags = pair
				} else {
					query.Add(strings.ReplaceAll(pair[0][2:], "-", "_"), pair[1])
				}
			}
			in := Start(t, serverFlags...)
			file, err := os.ReadFile(filepath.Join(importCases, name))
			if err != nil {
				t.Fatal(err)
			}
			if len(c.Links) == 0 {
				r := in.Do(t, http.MethodPost, ImportPath, string(file))
				Same(t, "the status", r.Status, http.StatusUnprocessableEntity)
				c.ExpectStop(t, Decode[api.Problem](t, r.Body).Detail)
				c.ExpectLinks(t, in.Everything(t))
				return
			}
			for round := range 2 {
				s := in.Load(t, string(file), query.Encode())
				c.ExpectReported(t, s)
				Same(t, "added and unchanged", []int64{s.Added, s.Unchanged}[round], int64(len(c.Links)))
				c.ExpectLinks(t, in.Everything(t))
			}
			for _, l := range in.Everything(t) {
				for _, key := range append(l.Aliases, l.Key) {
					want := l.URL
					if l.Disabled {
						want = ""
					} else if l.ExpiresAt != nil && l.ExpiresAt.Before(in.Clock.Now()) {
						want = *l.FallbackURL
					}
					Same(t, key, in.Do(t, http.MethodHead, strings.TrimPrefix(pithtest.LinkPath(key), LinksPath), nil).Location(), want)
				}
			}
		})
	}
}

func TestARedirectToAnotherRowsPathBecomesAnAlias(t *testing.T) {
	t.Parallel()
	in := Start(t)
	s := in.ExpectImport(t, "/gh /github\n/github https://e.com/me\n/about /team.html\n/us /about\n", "", "1 added, 2 failed, 3!, 4!")
	Same(t, "aliases", s.Aliased, 1)
	Same(t, "the link's aliases", in.Get(t, "github").Aliases, []string{"gh"})
}

func TestAnImportSaysWhenSomeRowsHaveNoKey(t *testing.T) {
	t.Parallel()
	s := Start(t).Load(t, "key,url\na,e.com/a\nNULL,e.com/b\n,e.com/c\n", "dry_run=true")
	Same(t, "notes", s.Notes, []string{"Rows with no key get a new one: 2 in all, the first on line 3."})
}
