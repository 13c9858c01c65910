package link

import (
	"context"

	"pith/internal/account/passhash"
	"pith/internal/base/fault"
)

var errOtherRequest = fault.Bad("Idempotency-Key", "was already used for a different request")

// recover answers an item that was not stored, or readies it for the next round.
func (c *creation) recover(ctx context.Context, it *item, o Outcome) error {
	switch o.Result {
	case KeyTaken:
		return c.keyTaken(ctx, it, o.Key)
	case ClaimHeld:
		return c.claimHeld(ctx, it, &it.Claims[o.Claim], o.Holder)
	case Refused:
		it.Err = o.Err
	case Stored, TryAgain:
	}
	return nil
}

func (c *creation) keyTaken(ctx context.Context, it *item, key string) error {
	l := it.Draft.Link
	generated := it.draw != nil && key == l.Key
	if generated {
		if it.keyed = false; l.Origin != Hashed {
			return nil
		}
	}
	holder, err := c.store.Target(ctx, Address(l.Domain, key))
	if err != nil || holder == nil {
		return err
	}
	if key == l.Key {
		if err := c.reuseHolder(ctx, it, holder); err != nil || !it.open() || generated {
			return err
		}
	}
	it.Takes[key], it.Err = holder.Version, mayReplace(c.actor, l, l.fieldOf(key), holder)
	return nil
}

// reuseHolder answers the item with the link that has its key, if that is the link it asks for.
func (c *creation) reuseHolder(ctx context.Context, it *item, holder *Target) error {
	want := it.Draft.Link
	accepts := want.Origin == Hashed || want.Origin == Custom && it.reuse
	if !accepts || holder.URL != want.URL {
		return nil
	}
	l, err := c.store.Link(ctx, holder.LinkID)
	if l.standsFor(want, c.now()) {
		it.Created = Created{Link: l, Reused: true}
	}
	return err
}

func (c *creation) claimHeld(ctx context.Context, it *item, claim *Claim, holder int64) error {
	if claim.kind == requestClaim {
		// This fails the whole call: no link of a batch is to blame.
		return errOtherRequest
	}
	l, err := c.store.Link(ctx, ID(max(holder, -holder)))
	switch {
	case err != nil:
		return err
	case claim.kind == itemClaim && (l == nil || l.Deleted()):
		it.Err = fault.New(fault.Conflict, "Idempotency-Key", "the link that this request made has since been deleted")
	case claim.kind == itemClaim:
		return c.replay(ctx, it, l, holder < 0)
	case l.standsFor(it.Draft.Link, c.now()):
		it.Created = Created{Link: l, Reused: true}
	default:
		claim.Evict = holder
	}
	return nil
}

type comparison struct{ hash, password string }

// replay answers with the link that the same request made before. A password is kept out of the
// request's fingerprint, which is quick to guess at, and so is compared here.
func (c *creation) replay(ctx context.Context, it *item, l *Link, reused bool) error {
	same := true
	if it.password != nil && l.PasswordHash != "" {
		pair := comparison{l.PasswordHash, *it.password}
		if _, known := c.matches[pair]; !known {
			if err := c.validator.Hasher.Do(ctx, func() { c.matches[pair] = passhash.Matches(pair.hash, pair.password) }); err != nil {
				return err
			}
		}
		same = c.matches[pair]
	}
	if !same && l.Version == it.Draft.Link.Version { // otherwise an edit may have changed it
		return errOtherRequest
	}
	it.Created = Created{Link: l, Reused: reused}
	return nil
}

// rememberReuse makes a repeat of the request return the links that were reused, whatever becomes of them.
func (c *creation) rememberReuse(ctx context.Context, items []*item) error {
	var claims []Claim
	for _, it := range items {
		for _, claim := range it.Claims {
			if claim.kind == itemClaim && it.Reused {
				claim.Value = -int64(it.Created.Link.ID)
			}
			if claim.kind != reuseClaim && it.Reused {
				claims = append(claims, claim)
			}
		}
	}
	if len(claims) == 0 {
		return nil
	}
	return c.store.Hold(ctx, claims)
}

// consultClaims reads the item's exclusive claims, to learn what an insertion would.
func (c *creation) consultClaims(ctx context.Context, it *item) error {
	for i := range it.Claims {
		claim := &it.Claims[i]
		if !claim.Exclusive || !it.open() {
			continue
		}
		holder, err := c.store.Holder(ctx, claim.Hash)
		if err == nil && holder != 0 && holder != claim.Value {
			err = c.claimHeld(ctx, it, claim, holder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
