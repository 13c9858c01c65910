package servertest

import (
	"sync/atomic"
	"time"
)

// Clock stands still until it is moved.
type Clock struct{ micros atomic.Int64 }

// NewClock returns a clock at noon UTC on 15 January 2030.
func NewClock() *Clock {
	c := &Clock{}
	c.Set(time.Date(2030, 1, 15, 12, 0, 0, 0, time.UTC))
	return c
}

// Now returns the clock's time.
func (c *Clock) Now() time.Time { return time.UnixMicro(c.micros.Load()).UTC() }

// Set moves the clock to a time.
func (c *Clock) Set(t time.Time) { c.micros.Store(t.UnixMicro()) }

// Advance moves the clock on.
func (c *Clock) Advance(d time.Duration) { c.micros.Add(d.Microseconds()) }

// In returns the time d from now, as the API takes it.
func (c *Clock) In(d time.Duration) string { return c.Now().Add(d).Format(time.RFC3339Nano) }
