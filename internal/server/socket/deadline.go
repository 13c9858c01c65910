package socket

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"time"
)

// deadline leaves the connection's timer alone when a deadline moves later, as it does several times
// for each request. The timer then fires early, and is set again.
type deadline struct {
	arm func(time.Time) error

	mu     sync.Mutex
	wanted time.Time
	// armed is when the timer fires; zero if it is off, or was set to a time that had passed.
	armed time.Time
}

func (d *deadline) set(t time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	// On Windows a timer that fires cancels a write that is under way, and the write cannot be resumed.
	if d.wanted = t; runtime.GOOS != "windows" && !d.armed.IsZero() && (t.IsZero() || !t.Before(d.armed)) {
		return nil
	}
	return d.rearm()
}

func (d *deadline) passed() bool { return !d.wanted.IsZero() && time.Until(d.wanted) <= 0 }

func (d *deadline) rearm() error {
	if d.armed = d.wanted; d.passed() {
		d.armed = time.Time{}
	}
	return d.arm(d.wanted)
}

// firedEarly reports whether err is only the timer firing early, so that the call is to be made again.
func (d *deadline) firedEarly(err error) bool {
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return !d.passed() && d.rearm() == nil
}
