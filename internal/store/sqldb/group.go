package sqldb

import (
	"context"
	"errors"
	"time"

	"pith/internal/base/panics"
)

const (
	// maxGroup is the size at which a commit takes on no more jobs.
	maxGroup = 512
	// overlapAfter is how long a commit runs before another may begin beside it. Without the wait, each
	// job would get a commit of its own.
	overlapAfter = 3 * time.Millisecond
)

var errClosed = errors.New("the store is closed")

// Job is one call that waits for a commit which it shares with others. A Group's jobs embed it.
type Job struct {
	ctx  context.Context
	size int
	done chan struct{}
	err  error
}

// Abandoned reports whether the job's caller has stopped waiting.
func (j *Job) Abandoned() bool { return j.ctx.Err() != nil }

func (j *Job) base() *Job { return j }

type embedsJob interface{ base() *Job }

// Group implements group commit: the jobs that arrive during one commit share the next.
type Group[J embedsJob] struct {
	db    *DB
	queue chan J
	// turn holds a token while a committer may begin the next group.
	turn chan struct{}
}

// NewGroup starts goroutines that pass each group of jobs to commit, until db is closed. Up to committers
// groups are committed at once.
func NewGroup[J embedsJob](db *DB, committers int, commit func(context.Context, []J) error) *Group[J] {
	g := &Group[J]{db: db, queue: make(chan J, maxGroup), turn: make(chan struct{}, 1)}
	g.turn <- struct{}{}
	for range committers {
		db.workers.Go(func() { g.serve(committers > 1, commit) })
	}
	return g
}

// Submit returns when j, which writes size items, has been committed, or when ctx ends. After an
// error the caller must not read j, since the commit may still be using it.
func (g *Group[J]) Submit(ctx context.Context, j J, size int) error {
	b := j.base()
	*b = Job{ctx: ctx, size: size, done: make(chan struct{})}
	if size == 1 { // a visitor or one creation, and not an import
		g.db.urgentWrites.Add(1)
		defer g.db.urgentWrites.Add(-1)
	}
	for queue := g.queue; ; queue = nil {
		select {
		case queue <- j:
		case <-b.done:
			return b.err
		case <-ctx.Done():
			return g.db.Failure(ctx.Err())
		case <-g.db.lifetime.Done():
			return g.db.Failure(errClosed)
		}
	}
}

// Queued returns the number of jobs that wait for the next commit.
func (g *Group[J]) Queued() int { return len(g.queue) }

func (g *Group[J]) serve(shared bool, commit func(context.Context, []J) error) {
	for {
		jobs, open := g.next()
		if !open {
			return
		}
		passTurn := func() { g.turn <- struct{}{} }
		var overdue *time.Timer
		if shared {
			overdue = time.AfterFunc(overlapAfter, passTurn)
		}
		err := panics.Catch(func() error { return commit(g.db.lifetime, jobs) })
		if panics.Caused(err) {
			g.db.Log.Error("a commit panicked", "error", err)
		}
		for _, j := range jobs {
			j.base().err = err
			close(j.base().done)
		}
		if !shared || overdue.Stop() {
			passTurn()
		}
	}
}

// next waits for the turn and for a job, and returns the queued jobs, except the abandoned ones.
func (g *Group[J]) next() (jobs []J, open bool) {
	select {
	case <-g.turn:
	case <-g.db.lifetime.Done():
		return nil, false
	}
	for size := 0; len(jobs) == 0 || size < maxGroup && g.moreQueued(); {
		select {
		case j := <-g.queue:
			if !j.base().Abandoned() {
				jobs, size = append(jobs, j), size+j.base().size
			}
		case <-g.db.lifetime.Done():
			return nil, false
		}
	}
	return jobs, true
}

// moreQueued reports whether another job is queued, or will be once the requests that have arrived have run.
// A job wakes the committer ahead of those, so on one processor most commits would otherwise hold a few jobs.
func (g *Group[J]) moreQueued() bool {
	if g.Queued() == 0 {
		g.db.yielder.Poll()
	}
	return g.Queued() > 0
}
