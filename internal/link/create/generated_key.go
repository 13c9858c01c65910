package create

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"pith/internal/base/fault"
	"pith/internal/key/keygen"
	"pith/internal/link"
)

// chooseKey gives the item a generated key that is probably free, or else answers the item.
func (b *Batch) chooseKey(ctx context.Context, it *Item) error {
	l := it.draft.Link
	it.keyed = true
	delete(it.draft.Takes, l.Key)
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
		if free, err := b.looksFree(ctx, it); free || err != nil {
			return err
		}
	}
	if !it.open() {
		return nil
	}
	// There are no unused keys left, but an existing link may satisfy the request.
	if err := b.consultClaims(ctx, it); err != nil || !it.open() {
		return err
	}
	return b.recycle(ctx, it)
}

// looksFree reports whether a generated key is worth inserting. Where the index says that the key is
// probably taken, a read saves a failed commit.
func (b *Batch) looksFree(ctx context.Context, it *Item) (bool, error) {
	l := it.draft.Link
	if slices.Contains(l.Aliases, l.Key) {
		return false, nil
	}
	address := link.Address(l.Domain, l.Key)
	if b.creator.Index.Presence(address) == link.Probable {
		if l.Origin == link.Hashed {
			if err := b.consultClaims(ctx, it); err != nil || !it.open() {
				return false, err
			}
		}
		holder, err := b.creator.Store.Target(ctx, address)
		if err != nil {
			return false, err
		}
		if holder != nil {
			return false, b.reuseHolder(ctx, it, holder)
		}
	}
	// A generated key may capture visits only from the same owner's generated keys on the same domain. The index
	// is not synced first: a clash by chance is too unlikely to be worth the wait.
	victim, err := b.creator.KeyRights.CapturedBy(ctx, l.Owner, l.Domain, l.Key)
	return err == nil && (victim == nil || victim.Owner == l.Owner && victim.Domain == l.Domain && !victim.Custom && !victim.TakenDown()), err
}

// startDraw sets up the source of generated keys for the item.
func (b *Batch) startDraw(it *Item, r Request) (err error) {
	l := it.draft.Link
	variant := link.HashOf(l.Identity())
	wanted := keygen.Request{Strategy: r.Strategy, Length: r.Length, URL: l.URL, Variant: binary.BigEndian.Uint64(variant[:])}
	// A hash key would let anyone confirm a guess at a secret destination, and two requests for a one-time link
	// would get the same link.
	if it.draw, err = b.creator.Keys.Draw(wanted); err == nil && it.draw.Strategy() == keygen.Hash && l.Guarded() {
		if r.Strategy != "" {
			return fault.Bad("strategy", "hash cannot go with password or max_clicks, since its key gives the destination away")
		}
		wanted.Strategy = keygen.Random
		it.draw, err = b.creator.Keys.Draw(wanted)
	}
	if err != nil {
		return err
	}
	l.Origin = link.Origin(it.draw.Strategy())
	l.Scope = scopeFor(l.Origin, r.Length)
	return nil
}
