package sqlstore

import (
	"context"
	"errors"
)

// maxGroup is the size at which a commit takes on no more callers.
const maxGroup = 512

var errClosed = errors.New("the store is closed")

// job is one call, waiting for a commit that it shares with others.
type job struct {
	ctx  context.Context
	done chan struct{}
	err  error
}

func newJob(ctx context.Context) job { return job{ctx: ctx, done: make(chan struct{})} }

func (j *job) base() *job { return j }

type grouped interface {
	base() *job
	size() int
}

// submit returns when j has been committed, or its caller gives up. Only after nil may j be read.
func submit[J grouped](s *Store, queue chan J, j J) error {
	if j.size() == 1 { // a visitor or one creation, and not an import
		s.waiting.Add(1)
		defer s.waiting.Add(-1)
	}
	for b := j.base(); ; queue = nil {
		select {
		case queue <- j:
		case <-b.done:
			return b.err
		case <-b.ctx.Done():
			return s.dialect.failure(b.ctx.Err())
		case <-s.life.Done():
			return s.dialect.failure(errClosed)
		}
	}
}

// serveGroups commits the jobs that arrived during the commit before, until the store closes.
func serveGroups[J grouped](s *Store, queue chan J, commit func([]J) error) {
	for {
		select {
		case j := <-queue:
			if jobs := gather(queue, j); len(jobs) > 0 {
				err := commit(jobs)
				for _, j := range jobs {
					j.base().err = err
					close(j.base().done)
				}
			}
		case <-s.life.Done():
			return
		}
	}
}

// gather takes the jobs that are already waiting, less those whose callers have given up.
func gather[J grouped](queue chan J, j J) (jobs []J) {
	for size := 0; ; j = <-queue {
		if j.base().ctx.Err() == nil {
			jobs, size = append(jobs, j), size+j.size()
		}
		if size >= maxGroup || len(queue) == 0 {
			return jobs
		}
	}
}
