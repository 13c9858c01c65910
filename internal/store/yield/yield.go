// Package yield lets long work yield to requests when there is one processor. While any goroutine is
// runnable, Go polls the network only every 10 ms, and runtime.Gosched does not change that.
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
	// longestPause keeps work moving under a constant load of requests.
	longestPause = 5 * time.Millisecond
)

// Yielder is shared by all the long work of a process. A nil *Yielder never pauses.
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
	y := &Yielder{in: in, out: out}
	if in.SetReadDeadline(time.Time{}) != nil {
		_ = y.Close() // nothing was written
		return nil
	}
	return y
}

// Close ends all pauses, now and later.
func (y *Yielder) Close() error {
	if y == nil {
		return nil
	}
	return errors.Join(y.in.Close(), y.out.Close())
}

// pause writes a byte to the pipe, and waits until Go's network poller reports it. The same poll wakes the
// waiting requests. On an idle process that takes microseconds, where the shortest sleep takes a
// millisecond. Any failure only makes the pause shorter.
func (y *Yielder) pause() {
	y.mu.Lock()
	defer y.mu.Unlock()
	raw, err := y.in.SyscallConn()
	if err != nil || y.in.SetReadDeadline(time.Now().Add(longestPause)) != nil {
		return
	}
	var sent int
	var token [1]byte
	_ = raw.Read(func(uintptr) (done bool) {
		if sent > 0 {
			return true
		}
		sent, _ = y.out.Write(token[:])
		return sent == 0
	})
	if sent > 0 && y.in.SetReadDeadline(time.Time{}) == nil {
		_, _ = y.in.Read(token[:])
	}
}

// Task is one goroutine's job. A nil *Task never pauses.
type Task struct {
	yielder      *Yielder
	since        time.Time
	budget       time.Duration
	blocksOthers func() bool
}

// Begin starts a task whose pauses may add up to about budget. The task does not pause while blocksOthers,
// which may be nil, reports that other work is waiting for it.
func (y *Yielder) Begin(budget time.Duration, blocksOthers func() bool) *Task {
	if y == nil {
		return nil
	}
	return &Task{y, time.Now(), budget, blocksOthers}
}

// Yield pauses if the task has run for a time slice since its last pause. It is cheap enough to call for
// every row.
func (t *Task) Yield() {
	if t == nil || t.budget <= 0 || time.Since(t.since) < timeSlice || t.blocksOthers != nil && t.blocksOthers() {
		return
	}
	began := time.Now()
	t.yielder.pause()
	t.since = time.Now()
	t.budget -= t.since.Sub(began)
}
