package sqlstore

import (
	"context"
	"time"
)

// writeInBackground is write for long jobs, which go one transaction at a time and leave gaps.
func (s *Store) writeInBackground(ctx context.Context, w work) error {
	if err := s.background.enter(ctx); err != nil {
		return s.dialect.failure(err)
	}
	defer s.background.leave()
	return s.write(ctx, w)
}

// turnstile lets one through at a time, a pause apart.
type turnstile struct {
	pause time.Duration
	open  chan struct{}
}

func newTurnstile(pause time.Duration) *turnstile {
	t := &turnstile{pause: pause, open: make(chan struct{}, 1)}
	t.open <- struct{}{}
	return t
}

func (t *turnstile) enter(ctx context.Context) error {
	select {
	case <-t.open:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turnstile) leave() { time.AfterFunc(t.pause, func() { t.open <- struct{}{} }) }
