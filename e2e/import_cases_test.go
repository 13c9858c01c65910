package e2e_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func (c cli) links(t testing.TB) (links []api.Link) {
	t.Helper()
	for line := range strings.Lines(c.run(t, "list", "--json")) {
		links = append(links, decode[api.Link](t, line))
	}
	return links
}

func TestEachImportCaseHoldsOnTheCommandLine(t *testing.T) {
	t.Parallel()
	for name, c := range pithtest.ImportCases(t, importCase("")) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pith := local(newSQLite(t))
			o := pith.try(t, slices.Concat([]string{"import", importCase(name), "--json"}, c.Flags)...)
			same(t, "a failure", o.status != 0, len(c.Links) == 0 || len(c.ReportedLines) > 0)
			if len(c.Links) == 0 {
				c.ExpectStop(t, o.stderr)
			} else {
				c.ExpectReported(t, decode[api.ImportSummary](t, o.stdout))
			}
			c.ExpectLinks(t, pith.links(t))
		})
	}
}

func TestADayEndsAtOneTimeInAnImportAndOnTheCommandLine(t *testing.T) {
	t.Parallel()
	pith := local(newSQLite(t)).withEnv("TZ=Europe/Berlin")
	pith.withStdin("key,url,expires\nimported,example.com/a,20 June 2031\n").run(t, "import", "-", "--tz", "Europe/Berlin")
	pith.run(t, "shorten", "example.com/b", "--expires-at", "20 June 2031")
	links := pith.links(t)
	same(t, "links", len(links), 2)
	for _, l := range links {
		same(t, l.Key, l.ExpiresAt.UTC().Format(time.RFC3339), "2031-06-20T22:00:00Z")
	}
}
