// Package yield lets long work make way for requests where there is one processor. Go looks for
// requests only every 10 ms while any goroutine has work, and runtime.Gosched does not change that.
package yield

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"time"
)

const (
	// timeSlice is how long work goes on between two pauses.
	timeSlice = 500 * time.Microsecond
	// longestPause keeps work moving when requests never let up.
	longestPause = 5 * time.Millisecond
)

// Yielder are shared by all the work of a process. A nil *Yielder never pauses.
type Yielder struct {
	mu      sync.Mutex
	in, out *os.File
}

// New returns nil if there are several processors, or the system cannot poll a pipe.
func New() *Yielder {
	if runtime.GOMAXPROCS(0) > 1 {
		return nil
	}
	in, out, err := os.Pipe()
	if err != nil {
		return nil
	}
	l := &Yielder{in: in, out: out}
	if in.SetReadDeadline(time.Time{}) != nil {
		_ = l.Close() // nothing was written
		return nil
	}
	return l
}

// Close ends all pauses, now and later.
func (l *Yielder) Close() error {
	if l == nil {
		return nil
	}
	return errors.Join(l.in.Close(), l.out.Close())
}

// pause waits for Go to notice a byte in the pipe, which it does when it next looks for requests.
// With nothing else to do that takes microseconds, where the shortest sleep takes a millisecond.
// Any failure only makes the pause shorter.
func (l *Yielder) pause() {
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

// Task is one goroutine's job. A nil *Task never pauses.
type Task struct {
	yielder      *Yielder
	since        time.Time
	budget       time.Duration
	blocksOthers func() bool
}

// Begin starts a job whose pauses may come to about budget in all. It makes none while blocksOthers,
// which may be nil, reports that other work is held up by it.
func (l *Yielder) Begin(budget time.Duration, blocksOthers func() bool) *Task {
	if l == nil {
		return nil
	}
	return &Task{l, time.Now(), budget, blocksOthers}
}

// Yield pauses if the work has gone on for a while. It is cheap enough to call for every row.
func (w *Task) Yield() {
	if w == nil || w.budget <= 0 || time.Since(w.since) < timeSlice || w.blocksOthers != nil && w.blocksOthers() {
		return
	}
	began := time.Now()
	w.yielder.pause()
	w.since = time.Now()
	w.budget -= w.since.Sub(began)
}
