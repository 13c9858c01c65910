package click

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
