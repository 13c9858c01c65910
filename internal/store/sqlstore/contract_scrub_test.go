package sqlstore_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"pith/internal/analytics/click"
)

// Format 1 kept referrers and unknown keys whole. The test writes such rows by swapping texts of equal length.
func testScrubVisits(t *testing.T, db *database) {
	s, ctx := db.open(t), t.Context()
	d := db.draft("k")
	insert(t, s, d)
	const quarters = 55 // with the domain's, more roll-ups than are read at a time
	queue := click.NewQueue(s, 1000)
	for i := range quarters {
		c := person(d.Link.ID, epoch.Add(time.Duration(i)*click.QuarterWidth))
		for _, c.Referrer = range []string{"https://a.example/page-secret", "https://ip.example/"} {
			queue.Add(c)
		}
	}
	click.Recorder{Queue: queue}.Miss("", "ann-b.example", netip.Addr{}, epoch)
	check(t, queue.Flush(ctx))
	check(t, click.Fold(ctx, s))
	private := map[string]string{"page-secret": "page?secret", "ip.example": "192.0.2.77", "ann-b.example": "ann@b.example"}
	for harmless, text := range private {
		same(t, "some rows have "+text, must(s.ReplaceInVisits(ctx, harmless, text))(t) > 0, true)
	}

	expectClean := func() {
		t.Helper()
		referrers := map[string]int{}
		for _, v := range must(s.Visits(ctx, click.VisitQuery{Limit: 1000}))(t) {
			referrers[v.Referrer]++
		}
		same(t, "the visits' referrers", referrers, map[string]int{"https://a.example/page": quarters, "": quarters})
		period := click.Period{From: epoch.Add(-time.Hour), To: epoch.Add(48 * time.Hour), Zone: time.UTC}
		r := must(click.Reports{Records: s, Now: db.now}.Report(ctx, click.Scope{}, period, "", 10))(t)
		same(t, "the report", fmt.Sprint(r.Top(click.Referrers, "direct"), r.Top(click.UnknownKeys, "")), "[{a.example 55} {direct 55}] [{(other) 1}]")
	}
	expectClean()
	check(t, s.ScrubVisits(ctx))
	for _, text := range private {
		same(t, "rows that still have "+text, must(s.ReplaceInVisits(ctx, text, text))(t), 0)
	}
	expectClean()
}
