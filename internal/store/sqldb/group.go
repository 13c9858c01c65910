package sqldb

import (
	"context"
	"errors"
)

// maxGroup is the size at which a commit takes on no more jobs.
const maxGroup = 512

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
}

// NewGroup starts a goroutine that passes each group of jobs to commit, until db is closed.
func NewGroup[J embedsJob](db *DB, commit func(context.Context, []J) error) *Group[J] {
	g := &Group[J]{db: db, queue: make(chan J, maxGroup)}
	db.workers.Go(func() { g.serve(commit) })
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

func (g *Group[J]) serve(commit func(context.Context, []J) error) {
	for {
		select {
		case j := <-g.queue:
			if jobs := g.gather(j); len(jobs) > 0 {
				err := commit(g.db.lifetime, jobs)
				for _, j := range jobs {
					j.base().err = err
					close(j.base().done)
				}
			}
		case <-g.db.lifetime.Done():
			return
		}
	}
}

// gather returns j and the jobs that are queued behind it, except the abandoned ones.
func (g *Group[J]) gather(j J) (jobs []J) {
	for size := 0; ; j = <-g.queue {
		if !j.base().Abandoned() {
			jobs, size = append(jobs, j), size+j.base().size
		}
		if size >= maxGroup || g.Queued() == 0 {
			return jobs
		}
	}
}
