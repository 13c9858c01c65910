package resolve

import (
	"strings"
	"time"

	"pith/internal/link"
)

// pendingLoad is a load in progress, shared by all concurrent look-ups of its key.
type pendingLoad struct {
	key        string
	minVersion int64 // the newest version announced; an older row must be read again
	epoch      uint32

	done   chan struct{}
	target *link.Target
	err    error
}

// join returns the pending load for key, or nil if too many are pending. If leader is true, the
// load is new and the caller must run it.
func (c *cache) join(key string, now time.Time) (f *pendingLoad, leader bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.pending[key]; f != nil {
		return f, false
	}
	f = &pendingLoad{key: strings.Clone(key), minVersion: c.minVersions.of(key), epoch: c.epoch.Load(), done: make(chan struct{})}
	// Another load may have finished since the caller checked the cache.
	if e := c.link(key); e != nil && c.fresh(e, now) {
		f.target = e.target(new(link.Target))
	} else if !c.missing(key, now) {
		if len(c.pending) >= maxPendingLoads {
			return nil, false
		}
		c.pending[f.key] = f
		return f, true
	}
	close(f.done)
	return f, false
}

// finishLoad caches t and completes the load. If t may be out of date, it returns false and the
// load stays pending.
func (c *cache) finishLoad(f *pendingLoad, t *link.Target, now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if epoch := c.epoch.Load(); f.epoch != epoch {
		f.epoch = epoch
		return false
	}
	switch {
	case t == nil && f.minVersion == 0:
		c.links.Invalidate(f.key)
		c.misses.Set(f.key, c.renewed(&entry{}, now))
	case t != nil && t.Version >= f.minVersion:
		c.keep(t, now)
	default:
		return false
	}
	f.target = t
	c.end(f)
	return true
}

// failLoad does nothing if the load has been completed.
func (c *cache) failLoad(f *pendingLoad, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[f.key] == f {
		f.err = err
		c.end(f)
	}
}

func (c *cache) end(f *pendingLoad) {
	delete(c.pending, f.key)
	close(f.done)
}
