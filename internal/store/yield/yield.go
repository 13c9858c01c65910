// Package breath lets long work make way for requests where there is one processor. Go looks for
// requests only every 10 ms while any goroutine has work, and runtime.Gosched does not change that.
package breath

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"time"
)

const (
	// stint is how long work goes on between two pauses.
	stint = 500 * time.Microsecond
	// longestPause keeps work moving when requests never let up.
	longestPause = 5 * time.Millisecond
)

// Lungs are shared by all the work of a process. A nil *Lungs never pauses.
type Lungs struct {
	mu      sync.Mutex
	in, out *os.File
}

// Open returns nil if there are several processors, or the system cannot poll a pipe.
func Open() *Lungs {
	if runtime.GOMAXPROCS(0) > 1 {
		return nil
	}
	in, out, err := os.Pipe()
	if err != nil {
		return nil
	}
	l := &Lungs{in: in, out: out}
	if in.SetReadDeadline(time.Time{}) != nil {
		_ = l.Close() // nothing was written
		return nil
	}
	return l
}

// Close ends all pauses, now and later.
func (l *Lungs) Close() error {
	if l == nil {
		return nil
	}
	return errors.Join(l.in.Close(), l.out.Close())
}

// pause waits for Go to notice a byte in the pipe, which it does when it next looks for requests.
// With nothing else to do that takes microseconds, where the shortest sleep takes a millisecond.
// Any failure only makes the pause shorter.
func (l *Lungs) pause() {
	l.mu.Lock()
	defer l.mu.Unlock()
	raw, err := l.in.SyscallConn()
	if err != nil || l.in.SetReadDeadline(time.Now().Add(longestPause)) != nil {
		return
	}
	var sent int
	var token [1]byte
	_ = raw.Read(func(uintptr) (done bool) {
		if sent > 0 {
			return true
		}
		sent, _ = l.out.Write(token[:])
		return sent == 0
	})
	if sent > 0 && l.in.SetReadDeadline(time.Time{}) == nil {
		_, _ = l.in.Read(token[:])
	}
}

// Work is one goroutine's job. A nil *Work never pauses.
type Work struct {
	lungs    *Lungs
	since    time.Time
	patience time.Duration
	awaited  func() bool
}

// Begin starts a job whose pauses may come to about patience in all. It makes none while awaited,
// which may be nil, reports that other work is held up by it.
func (l *Lungs) Begin(patience time.Duration, awaited func() bool) *Work {
	if l == nil {
		return nil
	}
	return &Work{l, time.Now(), patience, awaited}
}

// Breathe pauses if the work has gone on for a while. It is cheap enough to call for every row.
func (w *Work) Breathe() {
	if w == nil || w.patience <= 0 || time.Since(w.since) < stint || w.awaited != nil && w.awaited() {
		return
	}
	began := time.Now()
	w.lungs.pause()
	w.since = time.Now()
	w.patience -= w.since.Sub(began)
}
