package limit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"pith/internal/base/calendar"
)

const (
	maxCount  = 1_000_000
	maxWindow = 24 * time.Hour
)

// Rate allows a burst of Count uses, and refills evenly over Window. The zero Rate is no limit.
type Rate struct {
	Count  int64
	Window time.Duration
}

// UnmarshalText reads a rate such as 100/h or 10/15m, or off.
func (r *Rate) UnmarshalText(text []byte) error {
	if *r = (Rate{}); string(text) == "off" {
		return nil
	}
	count, window, _ := strings.Cut(string(text), "/")
	if len(window) == 1 {
		window = "1" + window
	}
	n, err := strconv.ParseInt(count, 10, 64)
	span, spanErr := calendar.ParseSpan(window)
	if errors.Join(err, spanErr) != nil || n < 1 || n > maxCount || span < time.Second || span > maxWindow {
		return fmt.Errorf("must be off, or up to %d in a second to a day, such as 100/h or 10/15m", maxCount)
	}
	*r = Rate{n, span}
	return nil
}

// Times returns a rate that allows n times as much.
func (r Rate) Times(n int64) Rate { return Rate{r.Count * n, r.Window} }

// Off reports whether the rate is no limit.
func (r Rate) Off() bool { return r.Count == 0 }

// cost is how long n uses take to come back, in the microseconds that Shared keeps.
func (r Rate) cost(n int64) time.Duration {
	return max(time.Microsecond, (r.Window/time.Duration(r.Count)).Truncate(time.Microsecond)) * time.Duration(n)
}
