package sqldb

import (
	"context"
	"time"
)

// WriteInBackground is Write for long jobs. Their transactions run one at a time, with a pause between
// two, so that other writes get in.
func (db *DB) WriteInBackground(ctx context.Context, w TxFunc) error {
	if err := db.background.enter(ctx); err != nil {
		return db.Failure(err)
	}
	defer db.background.leave()
	return db.Write(ctx, w)
}

// throttle admits one caller at a time, with a pause after each.
type throttle struct {
	pause time.Duration
	open  chan struct{}
}

func newThrottle(pause time.Duration) *throttle {
	t := &throttle{pause: pause, open: make(chan struct{}, 1)}
	t.open <- struct{}{}
	return t
}

func (t *throttle) enter(ctx context.Context) error {
	select {
	case <-t.open:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *throttle) leave() { time.AfterFunc(t.pause, func() { t.open <- struct{}{} }) }
