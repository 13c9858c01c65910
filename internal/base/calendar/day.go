// Package calendar holds the rules for dates, times and spans that the API, the dashboard, the command
// line and imports share: the range of years, and the instant that a date with no time stands for.
package calendar

import "time"

// Edge says which instant a day stands for when it is given with no time.
type Edge int

const (
	// StartOfDay is for the time at which something begins.
	StartOfDay Edge = iota
	// EndOfDay is for an expiry or the end of a period, which include their last day.
	EndOfDay
)

// Of returns that edge, in zone, of the day that date shows. A day ends when the next one starts.
func (e Edge) Of(date time.Time, zone *time.Location) time.Time {
	year, month, day := date.Date()
	if e == EndOfDay {
		day++
	}
	return DayStart(year, month, day, zone)
}

// DayStart is the first instant of a local day. time.Date alone is wrong where a change of clocks
// skips or repeats midnight.
func DayStart(year int, month time.Month, day int, zone *time.Location) time.Time {
	const step = 15 * time.Minute // the offsets of today's zones are multiples of this
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	begun := func(t time.Time) bool {
		y, m, d := t.Date()
		return !time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Before(date)
	}
	t := time.Date(year, month, day, 0, 0, 0, 0, zone)
	for !begun(t) {
		t = t.Add(step)
	}
	for begun(t.Add(-step)) {
		t = t.Add(-step)
	}
	return t
}
