package resolve

import (
	"context"
	"errors"
	"time"

	"pith/internal/base/delay"
	"pith/internal/base/panics"
	"pith/internal/link"
)

// rereadPause is the initial backoff before rereading a row that is older than the feed announced.
const rereadPause = 2 * time.Millisecond

var errBusy = errors.New("too many look-ups are waiting")

// load reads key into the cache. Concurrent loads of one key share a query, which outlives a
// caller that gives up.
func (r *Resolver) load(ctx context.Context, key string) (*link.Target, error) {
	f, leader := r.cache.join(key, r.now())
	if f == nil {
		return nil, errUnavailable(errBusy)
	}
	if leader {
		r.workers.Go(func() { r.runLoad(f) })
	}
	select {
	case <-f.done:
		return f.target, f.err
	case <-ctx.Done():
		return nil, errUnavailable(ctx.Err())
	}
}

func (r *Resolver) runLoad(f *pendingLoad) {
	err := panics.Catch(func() error { return r.tryLoad(f) })
	if panics.Caused(err) {
		r.log.Error("a look-up panicked", "error", err)
	}
	if err != nil {
		r.cache.failLoad(f, errUnavailable(err))
	}
}

// tryLoad completes the load, unless it returns an error.
func (r *Resolver) tryLoad(f *pendingLoad) error {
	ctx, cancel := context.WithTimeout(r.life, databaseTimeout)
	defer cancel()
	if t, sure := r.shared.lookUp(ctx, f.key); sure && r.cache.finishLoad(f, t, r.now()) {
		return nil
	}
	for pause := rereadPause; ; pause *= 2 {
		at := r.cache.stamp()
		t, err := r.query(ctx, f.key, !r.guards.effective() && r.cache.link(f.key) == nil)
		if err == nil && r.cache.finishLoad(f, t, r.now()) {
			if t != nil && !isSpellings(f.key) {
				r.shared.offer(t, at)
			}
			return nil
		}
		if err == nil {
			err = delay.For(ctx, pause)
		}
		if err != nil {
			return err
		}
	}
}

// query asks the database. If limited, a look-up that finds nothing counts against the miss rate.
func (r *Resolver) query(ctx context.Context, key string, limited bool) (*link.Target, error) {
	if limited {
		if err := r.missLimiter.take(ctx); err != nil {
			return nil, errUnavailable(err)
		}
	}
	r.lookups.Add(1)
	t, err := r.source.Target(ctx, key)
	if limited && t != nil {
		r.missLimiter.refund()
	}
	return t, err
}
