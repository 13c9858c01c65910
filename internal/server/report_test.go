package server_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func showShares(shares []api.Share) string {
	var parts []string
	for _, s := range shares {
		parts = append(parts, fmt.Sprint(s.Value, "=", s.Clicks))
	}
	return strings.Join(parts, " ")
}

// fetchCSV returns the rows under a path of the API, each by the names of its columns.
func fetchCSV(t testing.TB, in *instance, path string) (rows []map[string]string) {
	t.Helper()
	r := in.Do(t, http.MethodGet, api.Prefix+path, nil)
	same(t, "content type of "+r.String(), r.Header.Get("Content-Type"), "text/csv; charset=utf-8")
	body, marked := bytes.CutPrefix(r.Body, []byte("\uFEFF"))
	same(t, path+" starts with a byte order mark", marked, true)
	table, err := csv.NewReader(bytes.NewReader(body)).ReadAll()
	same(t, "error", err, nil)
	for _, cells := range table[1:] {
		row := map[string]string{}
		for i, name := range table[0] {
			row[name] = cells[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func clickTimes(t testing.TB, c *pithtest.Client, key string, n int) {
	t.Helper()
	for range n {
		same(t, "status of "+key, c.Visit(t, key).Status, http.StatusFound)
	}
}

// startWithTwoDomains has 1 click on a, 2 on b and 4 on go.example's a. Both a's are tagged print.
func startWithTwoDomains(t testing.TB) *instance {
	t.Helper()
	in := start(t, "--public-url", "https://sho.rt")
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, api.Prefix+"/domains", object{"name": "go.example"})
	in.Create(t, object{"url": numberedURL(1), "key": "a", "tags": []string{"print", "web"}, "title": "=1+1"})
	in.Create(t, object{"url": numberedURL(2), "key": "b", "title": "'quoted\", 'too"})
	in.Create(t, object{"url": numberedURL(4), "key": "a", "tags": []string{"print"}, "domain": "go.example", "title": "@home"})
	in.Create(t, object{"url": someURL, "key": "idle", "tags": []string{"print"}})
	clickTimes(t, in.Client, "a", 1)
	clickTimes(t, in.Client, "b", 2)
	clickTimes(t, in.As("Host", "go.example"), "a", 4)
	in.AwaitClicks(t)
	return in
}

func TestReportsRankingsAndVisitsShareTheirScopes(t *testing.T) {
	t.Parallel()
	in := startWithTwoDomains(t)
	expect := func(query string, visitors int64, ranked ...int64) {
		t.Helper()
		var clicks int64
		var got []int64
		for _, l := range fetch[api.Ranking](t, in, "/stats/links?"+query).Links {
			got, clicks = append(got, l.Clicks), clicks+l.Clicks
		}
		same(t, "ranking of "+query, got, ranked)
		same(t, "report of "+query, fetch[api.Stats](t, in, "/stats?"+query).Totals, api.Totals{Clicks: clicks, DailyVisitors: visitors})
		same(t, "visits of "+query, len(fetch[api.Visits](t, in, "/visits?"+query).Visits), int(clicks))
	}
	expect("", 2, 4, 2, 1)
	expect("domain=sho.rt", 1, 2, 1)
	expect("domain=GO.example", 1, 4)
	expect("tag=print", 2, 4, 1)
	expect("tag=print&domain=sho.rt", 1, 1)
	expect("tag=unused", 0)
	same(t, "a link on the other domain", in.Stats(t, "a", "domain=go.example").Clicks, 4)

	in.Patch(t, "b", object{"tags": []string{"print"}, "key": "renamed"})
	in.Patch(t, "a", object{"tags": nil})
	expect("tag=print", 2, 4, 2)
	in.Delete(t, "a")
	expect("domain=sho.rt", 1, 2, 1)
	in.Create(t, object{"url": someURL, "key": "a"})
	same(t, "a new link on the key of a deleted one", in.Stats(t, "a", "").Clicks, 0)
	expect("domain=sho.rt", 1, 2, 1)
}

func TestClicksByLinkAsCSVKeepFormulasAsText(t *testing.T) {
	t.Parallel()
	in := startWithTwoDomains(t)
	top := fetch[api.Ranking](t, in, "/stats/links?limit=1")
	same(t, "links in all, and shown", []int{top.Total, len(top.Links)}, []int{3, 1})
	var got []string
	for _, row := range fetchCSV(t, in, "/stats/links?format=csv&limit=1") {
		got = append(got, row["short_url"]+" "+row["clicks"]+" "+row["title"])
	}
	same(t, "rows", got, []string{"https://go.example/a 4 '@home", `https://sho.rt/b 2 ''quoted", 'too`, "https://sho.rt/a 1 '=1+1"})

	in.visitAs(t, "b", "User-Agent", "=SUM(A1)", "Referer", "-2+3")
	row := fetchCSV(t, in, "/visits?format=csv")[0]
	same(t, "what a visitor sent", []string{row["user_agent"], row["referrer"]}, []string{"'=SUM(A1)", "'-2+3"})
}

func TestReportComparesWithThePeriodBefore(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.Create(t, object{"url": someURL, "key": "menu", "tags": []string{"print"}})
	// In Berlin, 31 March has 23 hours. Each day gets its clicks at its first instant.
	for i, at := range []string{"2030-03-29T23:00:00Z", "2030-03-30T23:00:00Z", "2030-03-31T22:00:00Z"} {
		in.clock.set(decode[time.Time](t, fmt.Appendf(nil, "%q", at)))
		clickTimes(t, in.As("Referer", fmt.Sprintf("https://day%d.example/", i)), "menu", []int{2, 3, 6}[i])
	}
	in.AwaitClicks(t)
	for _, route := range []string{"/links/menu/stats?", "/stats?", "/stats?tag=print&"} {
		for date, want := range map[string]string{
			"2030-03-30": "[day0.example=2] after 0 from 03-29T00:00+01:00: none",
			"2030-03-31": "[day1.example=3] after 2 from 03-30T00:00+01:00: 0.5",
			"2030-04-01": "[day2.example=6] after 3 from 03-31T00:00+01:00: 1",
			"2030-04-02": "[] after 6 from 04-01T00:00+02:00: -1",
		} {
			s, change := fetch[api.Stats](t, in, route+"tz=Europe/Berlin&from="+date+"&to="+date), "none"
			if s.Change != nil {
				change = fmt.Sprint(*s.Change)
			}
			same(t, route+date, fmt.Sprintf("[%s] after %d from %s: %s", showShares(s.Referrers), s.Previous.Clicks, s.Previous.From.Format("01-02T15:04Z07:00"), change), want)
		}
	}
	same(t, "days by default", len(fetch[api.Stats](t, in, "/stats?tz=Europe/Berlin").Series), 30)
}

func TestListsAddUpWhateverTheLimit(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.CreateMany(t, 2, func(i int) object { return object{"url": someURL, "key": fmt.Sprint("k", i)} })
	for referrer, n := range map[string]int{"https://A.example:8443/x": 4, "": 3, "android-app://b.example": 2, "not a URL": 1} {
		clickTimes(t, in.As("Referer", referrer), "k0", n)
	}
	pithtest.Parallel(t, 700, func(i int) error {
		return in.As("Referer", fmt.Sprintf("https://h%d.example/", i)).TryExpect("k1", http.StatusFound, someURL)
	})
	in.AwaitClicks(t)
	same(t, "all", showShares(in.Stats(t, "k0", "").Referrers), "a.example=4 (direct)=3 b.example=2 (other)=1")
	same(t, "the first two", showShares(in.Stats(t, "k0", "limit=2").Referrers), "a.example=4 (direct)=3 (other)=3")
	many := in.Stats(t, "k1", "limit=1000").Referrers
	same(t, "more than a day keeps", showShares(many[min(500, len(many)):]), "(other)=200")
}

func TestUnknownKeysAreCountedExactlyAndKeptWithinBounds(t *testing.T) {
	t.Parallel()
	in := start(t)
	const typos, scan = 20, 1500
	awaitMisses := func(n int64) api.Stats {
		var s api.Stats
		pithtest.Eventually(t, "the misses are counted", func() bool {
			s = fetch[api.Stats](t, in, "/stats?limit=1000")
			return *s.UnknownKeyVisits >= n
		})
		same(t, "misses and clicks", []int64{*s.UnknownKeyVisits, s.Clicks + s.BotClicks}, []int64{n, 0})
		return s
	}
	in.Visit(t, "favicon.ico")
	in.VisitWith(t, http.MethodHead, "meun")
	pithtest.Parallel(t, typos, func(int) error { return in.TryExpect("meun", http.StatusNotFound, "") })
	awaitMisses(typos)
	pithtest.Parallel(t, scan, func(i int) error {
		_, err := in.TryVisit(fmt.Sprint(i, "%00%FF", strings.Repeat("x", i)))
		return err
	})
	s := awaitMisses(typos + scan)
	same(t, "the commonest", s.UnknownKeys[0], api.Share{Value: "meun", Clicks: typos})
	var sum int64
	for _, share := range s.UnknownKeys {
		sum += share.Clicks
	}
	same(t, "the list's sum", sum, typos+scan)
	same(t, "at most 100 and (other)", len(s.UnknownKeys) <= 101, true)
	same(t, "raw visits", in.storedNumbers(t, "SELECT COUNT(*) FROM visit_packs"), []int64{0})
	same(t, "small roll-ups", in.storedNumbers(t, "SELECT SUM(LENGTH(detail)) < 16000 FROM quarter_rollups"), []int64{1})
}

func TestBadReportRequestsNameTheirField(t *testing.T) {
	t.Parallel()
	in := start(t)
	for _, c := range [][2]string{
		{"/stats?tz=Mars/Olympus", "tz"}, {"/stats?tz=Local", "tz"}, {"/stats?interval=year", "interval"}, {"/stats?limit=0", "limit"},
		{"/stats?from=2030-02-01&to=2030-01-01", "from"}, {"/stats?from=2020-01-01&interval=hour", "interval"}, {"/stats?to=yesterday", "to"},
		{"/stats/links?limit=1001", "limit"}, {"/visits?cursor=x", "cursor"}, {"/visits?bot=maybe", "bot"}, {"/visits?format=xml", "format"},
		{"/visits?from=2030-02-01&to=2030-01-01&format=csv", "from"},
	} {
		expectProblem(t, in.Do(t, http.MethodGet, api.Prefix+c[0], nil), http.StatusUnprocessableEntity, c[1])
	}
	// The ends of what may be asked for, in zones that push them over the edge.
	for _, query := range []string{
		"from=1970-01-01&to=1970-01-02&tz=Asia/Tokyo", "to=1970-01-01", "from=9999-12-30&to=9999-12-31", "from=1970-01-01&to=9999-12-30",
		"from=9999-12-31T23:59:59Z", "from=1970-01-02&to=2400-01-01", "from=1971-01-01&to=1971-01-03&tz=Africa/Monrovia&interval=hour",
	} {
		for _, route := range []string{"/stats?", "/stats/links?", "/visits?"} {
			if r := in.Do(t, http.MethodGet, api.Prefix+route+query, nil); r.Status != http.StatusUnprocessableEntity {
				same(t, route+query, r.Status, http.StatusOK)
				decode[object](t, r.Body)
			}
		}
	}
	long := fetch[api.Stats](t, in, "/stats?from=2400-01-01&to=2799-12-31")
	same(t, "the period before four centuries", long.Previous.From.Format(time.DateOnly), "2000-01-01")
}
