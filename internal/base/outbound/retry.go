package outbound

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// retryAfter reads seconds or a date, and returns 0 for anything else. A date counts from the
// answer's own Date, since the sender's clock may be wrong.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	// A number that is out of range is read as the greatest, which a Duration holds.
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, until.Sub(now))
}
