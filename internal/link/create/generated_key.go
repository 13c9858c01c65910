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

// chooseKey gives the item a generated key worth inserting, or answers it.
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
	// No new key is to be had, but the request may not need one.
	if err := b.consultClaims(ctx, it); err != nil || !it.open() {
		return err
	}
	return b.recycle(ctx, it)
}

// looksFree saves a commit where the filter expects a generated key to be taken.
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
	// Owners may shadow their own custom keys; chance may not do it for them. Nor is chance worth
	// waiting for a poll.
	victim, err := b.creator.KeyRights.CapturedBy(ctx, l.Owner, l.Domain, l.Key)
	return err == nil && (victim == nil || victim.Owner == l.Owner && victim.Domain == l.Domain && !victim.Custom && !victim.TakenDown()), err
}

// startDraw readies the item for a generated key.
func (b *Batch) startDraw(it *Item, r Request) (err error) {
	l := it.draft.Link
	variant := link.HashOf(l.Identity())
	wanted := keygen.Request{Strategy: r.Strategy, Length: r.Length, URL: l.URL, Variant: binary.BigEndian.Uint64(variant[:])}
	// A hash key would confirm a guess at the destination, and give two people one one-time link.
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
