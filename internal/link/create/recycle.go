package link

import (
	"context"
	"slices"
	"time"

	"pith/internal/base/fault"
)

// recycler hands the oldest dead keys to the items of one creation, each key once.
type recycler struct {
	given map[string]bool
	queue []*Target
	// domain and length are what queue was read for.
	domain string
	length int
}

// recycle gives the item a dead key, or answers that the key space is spent.
func (c *creation) recycle(ctx context.Context, it *item) error {
	if c.recycleAfter == 0 {
		it.Err = spent(it, "set --recycle-after")
		return nil
	}
	if c.recycler == nil {
		select {
		case c.recycling <- struct{}{}:
			c.recycler = &recycler{given: map[string]bool{}}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	cutoff := c.now().Add(-c.recycleAfter)
	for {
		t, err := c.recycler.next(ctx, c.store, it.Draft.Link.Domain, cutoff, it.length)
		if err != nil {
			return err
		}
		if t == nil {
			it.Err = spent(it, "wait until a key has been dead for "+c.recycleAfter.String())
			return nil
		}
		if !t.Deleted {
			if t, err = c.retire(ctx, t.LinkID, cutoff); err != nil {
				return err
			}
		}
		if t != nil && !slices.Contains(it.Draft.Link.Aliases, t.Key) {
			it.Draft.Link.Key, it.Takes[t.Key] = t.Key, t.Version
			return nil
		}
	}
}

func (r *recycler) next(ctx context.Context, store Store, domain string, cutoff time.Time, length int) (*Target, error) {
	const readAhead = 16
	if len(r.queue) == 0 || r.length != length || r.domain != domain {
		targets, err := store.Recyclable(ctx, domain, cutoff, length, len(r.given)+readAhead)
		if err != nil {
			return nil, err
		}
		r.queue, r.domain, r.length = nil, domain, length
		for _, t := range targets {
			if !r.given[t.Address()] {
				r.queue = append(r.queue, t)
			}
		}
	}
	if len(r.queue) == 0 {
		return nil, nil
	}
	t := r.queue[0]
	r.queue, r.given[t.Address()] = r.queue[1:], true
	return t, nil
}

// retire deletes an expired link and returns its tombstone, or nil if an edit has just revived it.
func (c *creation) retire(ctx context.Context, id ID, cutoff time.Time) (*Target, error) {
	revisions, err := c.modify(ctx, []ID{id}, Edit{Actor: c.actor.Owner, Action: RecycleAction}, func(l *Link) Verdict {
		if l.TakenDown || l.EndsAt.IsZero() || l.EndsAt.After(cutoff) {
			return Keep
		}
		return l.delete(c.now())
	})
	if len(revisions) == 0 {
		return nil, err
	}
	return revisions[0].Targets[0], nil
}

func (c *creation) stopRecycling() {
	if c.recycler != nil {
		<-c.recycling
	}
}

func spent(it *item, otherwise string) error {
	if it.length > 0 {
		return fault.New(fault.Spent, "length", "the key space is spent: no key of length %d is free; ask for a longer one, or %s", it.length, otherwise)
	}
	return fault.New(fault.Spent, "", "the key space is spent: no key is free; raise --key-max-length, or %s", otherwise)
}
