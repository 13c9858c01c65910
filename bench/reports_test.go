package bench

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

const reportLinks = 10_000

// withVisits returns a SQLite instance with n visits. PITH_BENCH_DIR keeps it for the next run.
func withVisits(b *testing.B, n int) instance {
	in := open(b, filepath.Join(cmp.Or(os.Getenv("PITH_BENCH_DIR"), b.TempDir()), fmt.Sprintf("visits-%d.db", n)))
	if len(get[api.Page](b, in, "/links?limit=1").Links) == 0 {
		in.addLinks(b, reportLinks)
		in.addVisits(b, reportLinks, n, end.Sub(begin))
	}
	if stats := get[api.Stats](b, in, "/stats?from=2030-03-01&to=2030-03-30"); stats.Clicks+stats.BotClicks != int64(n) {
		b.Fatalf("%s holds %d visits, not %d", in.db, stats.Clicks+stats.BotClicks, n)
	}
	return in
}

// BenchmarkReports asks two stores in turn, which have the same links and the same 30 days, and
// one ten times the visits of the other.
func BenchmarkReports(b *testing.B) {
	few := pithtest.Size(50_000, 1_000_000)
	stores := [2]instance{withVisits(b, few), withVisits(b, 10*few)}
	// The zone's days are not UTC's, so both ends of the period need the finer roll-ups.
	const period = "from=2030-03-01&to=2030-03-30&tz=Asia/Kathmandu"
	for _, c := range []struct{ name, route string }{
		{"link-1st", "/links/id:1/stats?" + period},
		{"link-10th", "/links/id:10/stats?" + period},
		{"link-100th", "/links/id:100/stats?" + period},
		{"link-1000th", "/links/id:1000/stats?" + period},
		{"link-10000th", "/links/id:10000/stats?" + period},
		{"overview", "/stats?" + period},
		{"list-by-clicks", "/links?sort=-clicks"},
		{"tag", "/stats?tag=campaign-7&" + period},
		{"clicks-by-link", "/stats/links?" + period},
	} {
		b.Run(c.name, func(b *testing.B) { compare(b, stores, c.route) })
	}
}

// compare asks two stores in turn, and reports the median times and their ratio.
func compare(b *testing.B, stores [2]instance, route string) {
	var times [2][]time.Duration
	for b.Loop() {
		for i, in := range stores {
			began := time.Now()
			in.call(b, http.MethodGet, route, nil)
			times[i] = append(times[i], time.Since(began))
		}
	}
	median := func(list []time.Duration) float64 {
		return slices.Sorted(slices.Values(list))[len(list)/2].Seconds() * 1000
	}
	b.ReportMetric(median(times[0]), "ms-few")
	b.ReportMetric(median(times[1]), "ms-many")
	b.ReportMetric(median(times[1])/median(times[0]), "ratio")
	b.ReportMetric(0, "ns/op")
}
