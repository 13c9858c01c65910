package link

import (
	"context"
	"errors"
	"slices"

	"pith/internal/base/fault"
	"pith/internal/key/keygen"
)

// chooseKey gives the item a generated key worth inserting, or answers it.
func (c *creation) chooseKey(ctx context.Context, it *item) error {
	l := it.Draft.Link
	it.keyed = true
	delete(it.Takes, l.Key)
	for it.open() && !it.spent {
		key, err := it.draw.Next(ctx)
		switch {
		case errors.Is(err, keygen.ErrSpent):
			it.spent = true
			continue
		case fault.Is(err, fault.Invalid):
			it.Err = err
			continue
		case err != nil:
			return err
		}
		l.Key = key
		if free, err := c.looksFree(ctx, it); free || err != nil {
			return err
		}
	}
	if !it.open() {
		return nil
	}
	// No new key is to be had, but the request may not need one.
	if err := c.consultClaims(ctx, it); err != nil || !it.open() {
		return err
	}
	return c.recycle(ctx, it)
}

// looksFree saves a commit where the filter expects a generated key to be taken.
func (c *creation) looksFree(ctx context.Context, it *item) (bool, error) {
	l := it.Draft.Link
	if slices.Contains(l.Aliases, l.Key) {
		return false, nil
	}
	address := Address(l.Domain, l.Key)
	if c.index.Presence(address) == Probable {
		if l.Origin == Hashed {
			if err := c.consultClaims(ctx, it); err != nil || !it.open() {
				return false, err
			}
		}
		holder, err := c.store.Target(ctx, address)
		if err != nil {
			return false, err
		}
		if holder != nil {
			return false, c.reuseHolder(ctx, it, holder)
		}
	}
	// Owners may shadow their own custom keys; chance may not do it for them. Nor is chance worth
	// waiting for a poll.
	victim, err := c.shadowed(ctx, l.Owner, l.Domain, l.Key, new(true))
	return err == nil && (victim == nil || victim.Owner == l.Owner && victim.Domain == l.Domain && !victim.Custom && !victim.TakenDown()), err
}
