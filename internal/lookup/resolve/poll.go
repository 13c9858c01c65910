package resolve

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"pith/internal/base/delay"
	"pith/internal/base/panics"
)

const (
	idlePoll = 200 * time.Millisecond
	// pollGap keeps a flood of unknown keys under 1,000 polls a second, besides those for a pollBatch.
	pollGap = 1050 * time.Microsecond
	// pollCredit is how much lost time the polls after a late one may make up by skipping pollGap.
	// Even the shortest sleep takes a millisecond, and every visit in a flood would wait for it.
	pollCredit = 4 * time.Millisecond
	// pollBatch is how many waiting callers get their poll without pollGap. A proxy with a fixed number of
	// connections could otherwise get only that many answers in a millisecond.
	pollBatch = 32
	// failedPollGap slows polling while the database is down.
	failedPollGap = 100 * time.Millisecond
)

var errPollStalled = errors.New("no poll of the change feed has ended in time")

// poll is one read of the feed. All callers that waited for it share its result.
type poll struct {
	callers  atomic.Int64
	done     chan struct{}
	caughtUp bool
	err      error
}

// sync waits for a poll that begins after the call, and reports whether it reached the feed's end.
// The call counts as that many callers.
func (f *follower) sync(ctx context.Context, callers int64) (caughtUp bool, err error) {
	p := f.next.Load()
	waiting := p.callers.Add(callers)
	if waiting == callers {
		signal(f.wanted)
	}
	if waiting >= pollBatch && waiting-callers < pollBatch {
		signal(f.batchFull)
	}
	select {
	case <-p.done:
		if p.err != nil {
			return false, errUnavailable(p.err)
		}
		return p.caughtUp, nil
	case <-ctx.Done():
		return false, errUnavailable(fmt.Errorf("%w: %w", errPollStalled, ctx.Err()))
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (f *follower) run(ctx context.Context) {
	idle := time.NewTicker(idlePoll)
	defer idle.Stop()
	for due := time.Now(); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
			return
		case <-idle.C:
		case <-f.wanted:
		}
		runtime.Gosched() // lets visits that arrived together share this poll
		began := time.Now()
		p := f.next.Swap(&poll{done: make(chan struct{})})
		p.err = panics.Catch(func() (err error) {
			p.caughtUp, err = f.read(ctx)
			return err
		})
		if p.caughtUp && p.err == nil {
			f.caughtUpAt.Store(&began)
		}
		f.note(ctx, p)
		close(p.done)

		if p.err != nil {
			due = began.Add(failedPollGap)
			_ = delay.For(ctx, time.Until(due)) // the loop's condition sees the same error
			continue
		}
		if !due.After(began) { // a poll that came early for a pollBatch does not put off the next one
			due = latest(due, began.Add(-pollCredit)).Add(pollGap)
		}
		f.rest(ctx, due)
	}
}

// rest returns once the next poll is due, or has pollBatch callers waiting for it.
func (f *follower) rest(ctx context.Context, due time.Time) {
	for wait := time.Until(due); wait > 0 && f.next.Load().callers.Load() < pollBatch; wait = time.Until(due) {
		select {
		case <-time.After(wait):
		case <-f.batchFull:
		case <-ctx.Done():
			return
		}
	}
}

func (f *follower) note(ctx context.Context, p *poll) {
	switch failed := p.err != nil; {
	case f.failing.Swap(failed) == failed || ctx.Err() != nil:
	case failed:
		f.log.Error("cannot read the database: links that are cached or in Redis go on redirecting, other visits get 503", "error", p.err)
	default:
		f.log.Info("the database answers again")
	}
	if p.err != nil {
		return
	}
	if f.behind.Store(!p.caughtUp); !p.caughtUp {
		f.listener.fellBehind()
		signal(f.wanted)
	}
}
