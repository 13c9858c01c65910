package running

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxBytes bounds a Cache, apart from the sums that are being advanced.
	maxBytes = 32 << 20
	// maxIdle is how long sums stay in a Cache after their last use.
	maxIdle = 10 * time.Minute
	// MaxDays is how many days of a scope are kept. Usually only today is open, and for a minute yesterday too.
	MaxDays = 3
)

// Cache keeps the sums that reports have lately used. The zero Cache is ready for use.
type Cache struct {
	mu      sync.Mutex
	entries map[Scope]*Entry
	bytes   int
}

// Entry has the sums of one scope. One caller holds it at a time, so that new visits are summed once.
type Entry struct {
	Scope Scope
	days  []*Sums // the last used comes last
	turn  chan struct{}

	// The Cache's lock guards these.
	bytes, users int
	used         time.Time
}

// Acquire waits for a scope's entry. The caller must call release, and may do so more than once.
func (c *Cache) Acquire(ctx context.Context, scope Scope, now time.Time) (_ *Entry, release func(), _ error) {
	c.mu.Lock()
	if c.entries == nil {
		c.entries = map[Scope]*Entry{}
	}
	e := c.entries[scope]
	if e == nil {
		e = &Entry{Scope: scope, turn: make(chan struct{}, 1)}
		c.entries[scope] = e
	}
	e.users, e.used = e.users+1, now
	c.mu.Unlock()
	select {
	case e.turn <- struct{}{}:
		return e, sync.OnceFunc(func() {
			c.leave(e, true)
			<-e.turn
		}), nil
	case <-ctx.Done():
		c.leave(e, false)
		return nil, nil, ctx.Err()
	}
}

func (c *Cache) leave(e *Entry, held bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held {
		c.bytes, e.bytes = c.bytes-e.bytes, 0
		for _, s := range e.days {
			e.bytes += s.Bytes()
		}
		c.bytes += e.bytes
	}
	if e.users--; e.bytes == 0 {
		c.drop(e)
	}
	if c.bytes > maxBytes {
		for _, old := range slices.SortedFunc(maps.Values(c.entries), func(a, b *Entry) int { return a.used.Compare(b.used) }) {
			if c.bytes > maxBytes {
				c.drop(old)
			}
		}
	}
}

// drop removes an entry, unless it is held or waited for.
func (c *Cache) drop(e *Entry) {
	if e.users == 0 {
		c.bytes -= e.bytes
		delete(c.entries, e.Scope)
	}
}

// DropIdle frees the sums that no report has used for a while.
func (c *Cache) DropIdle(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		if now.Sub(e.used) > maxIdle {
			c.drop(e)
		}
	}
}

// Take removes a day's sums from the entry, and returns them or nil.
func (e *Entry) Take(dayID int64) *Sums {
	i := slices.IndexFunc(e.days, func(s *Sums) bool { return s.day.ID == dayID })
	if i < 0 {
		return nil
	}
	s := e.days[i]
	e.days = slices.Delete(e.days, i, i+1)
	return s
}

// Put adds the sums of a day that the entry lacks.
func (e *Entry) Put(s *Sums) {
	e.days = append(slices.Delete(e.days, 0, max(0, len(e.days)+1-MaxDays)), s)
}
