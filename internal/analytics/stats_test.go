package analytics_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "pith/internal/testkit/servertest"
)

func TestStatsFollowTheCalendarOfTheirZone(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"url": SomeURL, "key": "menu"})
	// Berlin's clocks go forward on 31 March 2030, and back on 27 October.
	for _, at := range []string{
		"2030-01-20T18:14:59Z", "2030-01-20T18:15:00Z", // either side of midnight in Kathmandu
		"2030-03-30T22:59:59Z", "2030-03-30T23:00:00Z", "2030-03-31T21:59:59Z", "2030-03-31T22:00:00Z",
		"2030-10-26T21:59:59Z", "2030-10-26T22:00:00Z", "2030-10-27T00:30:00Z", "2030-10-27T01:30:00Z", "2030-10-27T22:59:59Z", "2030-10-27T23:00:00Z",
	} {
		in.Clock.Set(Decode[time.Time](t, fmt.Appendf(nil, "%q", at)))
		in.ExpectRedirect(t, "menu", SomeURL)
	}
	in.AwaitClicks(t)

	for _, c := range []struct {
		name, query string
		points      int
		want        string // the points with clicks
	}{
		{"the link's life, by day, in UTC", "", 286, "01-20T00:00Z=2 03-30T00:00Z=2 03-31T00:00Z=2 10-26T00:00Z=2 10-27T00:00Z=4"},
		{"days at +05:45", "tz=Asia/Kathmandu&from=2030-01-20&to=2030-01-21", 2, "01-20T00:00+05:45=1 01-21T00:00+05:45=1"},
		{"hours at +05:45", "tz=Asia/Kathmandu&from=2030-01-21&to=2030-01-21&interval=hour", 24, "01-21T00:00+05:45=1"},
		{"around a short day", "tz=Europe/Berlin&from=2030-03-30&to=2030-04-01", 3, "03-30T00:00+01:00=1 03-31T00:00+01:00=2 04-01T00:00+02:00=1"},
		{"its 23 hours", "tz=Europe/Berlin&from=2030-03-31&to=2030-03-31&interval=hour", 23, "03-31T00:00+01:00=1 03-31T23:00+02:00=1"},
		{"around a long day", "tz=Europe/Berlin&from=2030-10-26&to=2030-10-28", 3, "10-26T00:00+02:00=1 10-27T00:00+02:00=4 10-28T00:00+01:00=1"},
		{
			"its 25 hours", "tz=Europe/Berlin&from=2030-10-27&to=2030-10-27&interval=hour", 25,
			"10-27T00:00+02:00=1 10-27T02:00+02:00=1 10-27T02:00+01:00=1 10-27T23:00+01:00=1",
		},
		{"weeks from Monday", "tz=Europe/Berlin&from=2030-03-27&to=2030-04-02&interval=week", 2, "03-25T00:00+01:00=3 04-01T00:00+02:00=1"},
		{"months", "tz=Europe/Berlin&interval=month", 10, "01-01T00:00+01:00=2 03-01T00:00+01:00=3 04-01T00:00+02:00=1 10-01T00:00+02:00=6"},
		{"from is inside and to outside", "from=2030-03-30T23:00:00Z&to=2030-03-31T22:00:00Z", 2, "03-30T00:00Z=1 03-31T00:00Z=1"},
		{"an offset whose + was not escaped", "from=2030-01-21T00:00:00+05:45&to=2030-01-20", 1, "01-20T00:00Z=1"},
		{"a day with no midnight", "tz=America/Santiago&from=2030-09-08&to=2030-09-08&interval=hour", 23, ""},
		{"before the link", "from=2029-01-01&to=2029-01-31", 31, ""},
		{"the future", "from=2040-01-01", 1, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			stats := in.Stats(t, "menu", c.query)
			var got []string
			var sum int64
			for _, p := range stats.Series {
				if sum += p.Clicks; p.Clicks > 0 {
					got = append(got, fmt.Sprint(p.Start.Format("01-02T15:04Z07:00="), p.Clicks))
				}
			}
			Same(t, "series", strings.Join(got, " "), c.want)
			Same(t, "points", len(stats.Series), c.points)
			Same(t, "clicks", stats.Clicks, sum)
		})
	}
}

func TestClicksOfSeveralNodesAddUp(t *testing.T) {
	t.Parallel()
	in := Start(t)
	nodes := []*Instance{in, in.Another(t), in.Another(t)}
	links := in.CreateMany(t, 2, Numbered)
	for i := range 300 {
		l := links[min(i%5, 1)]
		nodes[i%3].ExpectRedirect(t, l.Key, l.URL)
	}
	nodes[1].Stop()
	nodes[2].AwaitClicks(t)
	in.AwaitClicks(t)
	for i, want := range []int64{60, 240} {
		Same(t, "clicks", []int64{in.Get(t, links[i].Key).Clicks, in.Stats(t, links[i].Key, "").Clicks}, []int64{want, want})
	}
}
