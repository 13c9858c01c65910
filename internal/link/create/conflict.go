package create

import (
	"context"

	"pith/internal/base/fault"
	"pith/internal/link"
)

var errOtherRequest = fault.Bad("Idempotency-Key", "was already used for a different request")

// handleConflict answers an item that was not stored, or prepares it for the next round.
func (b *Batch) handleConflict(ctx context.Context, it *Item, o link.Outcome) error {
	switch o.Result {
	case link.KeyTaken:
		return b.keyTaken(ctx, it, o.Key)
	case link.ClaimHeld:
		return b.claimHeld(ctx, it, &it.draft.Claims[o.Claim], o.Holder)
	case link.Refused:
		it.Err = o.Err
	case link.Stored, link.TryAgain:
	}
	return nil
}

func (b *Batch) keyTaken(ctx context.Context, it *Item, key string) error {
	l := it.draft.Link
	generated := it.draw != nil && key == l.Key
	if generated {
		if it.keyed = false; l.Origin != link.Hashed {
			return nil
		}
	}
	holder, err := b.creator.Store.Target(ctx, link.Address(l.Domain, key))
	if err != nil || holder == nil {
		return err
	}
	if key == l.Key {
		if err := b.reuseHolder(ctx, it, holder); err != nil || !it.open() || generated {
			return err
		}
	}
	it.draft.Takes[key], it.Err = holder.Version, b.KeyCheck.Replace(ctx, l, fieldOf(l, key), holder)
	return nil
}

// reuseHolder answers the item with the link that has its key, if that link satisfies the request. A row of a
// sheet takes only the link that holds its claim, since an equal one is another person's.
func (b *Batch) reuseHolder(ctx context.Context, it *Item, holder *link.Target) error {
	want := it.draft.Link
	accepts := want.Origin == link.Hashed || want.Origin == link.Custom && it.reuse
	if !accepts || holder.URL != want.URL || want.IsOfRow() {
		return nil
	}
	l, err := b.creator.Store.Link(ctx, holder.LinkID)
	if satisfies(l, want, b.creator.Now()) {
		it.Created = Created{Link: l, Reused: true}
	}
	return err
}

func (b *Batch) claimHeld(ctx context.Context, it *Item, claim *link.Claim, holder int64) error {
	if claim.Kind == link.RequestClaim {
		// The Idempotency-Key belongs to the whole request, so this fails every item.
		return errOtherRequest
	}
	l, err := b.creator.Store.Link(ctx, link.ID(max(holder, -holder)))
	namesakes := false
	if err == nil && claim.Kind == link.ItemClaim {
		namesakes, err = b.IsNamesakes(ctx, l, it.draft.Link.Owner)
	}
	switch {
	case err != nil:
		return err
	case namesakes:
		claim.Evict = holder
	case claim.Kind == link.RowClaim:
		return b.rowHeld(ctx, it, link.ID(holder), l)
	case claim.Kind == link.ItemClaim && (l == nil || l.Deleted()):
		it.Err = fault.New(fault.Conflict, "Idempotency-Key", "the link that this request made has since been deleted")
	case claim.Kind == link.ItemClaim:
		return b.replay(ctx, it, l, holder < 0)
	case satisfies(l, it.draft.Link, b.creator.Now()):
		it.Created = Created{Link: l, Reused: true}
	default:
		claim.Evict = holder
	}
	return nil
}

// IsNamesakes reports whether a link that holds a claim on an owner's name was made for an earlier user of that
// name. A removal or a rename takes the name out of the link and its history, which a mere change of owner does
// not. l may be nil.
func (b *Batch) IsNamesakes(ctx context.Context, l *link.Link, owner string) (bool, error) {
	if l == nil || l.Owner == owner {
		return false, nil
	}
	had, err := b.creator.Store.HadOwner(ctx, l.ID, owner)
	return !had, err
}

// replay answers with the link that the same request made before. The request's fingerprint is a fast hash,
// which must not include a password, so the password is compared here.
func (b *Batch) replay(ctx context.Context, it *Item, l *link.Link, reused bool) error {
	same, err := b.samePassword(ctx, it, l)
	if err != nil {
		return err
	}
	if !same && l.Version == it.draft.Link.Version { // in a later version, an edit may have changed the password
		return errOtherRequest
	}
	it.Created = Created{Link: l, Reused: reused}
	return nil
}

// samePassword reports false if both the request and l have a password, and they differ.
func (b *Batch) samePassword(ctx context.Context, it *Item, l *link.Link) (same bool, err error) {
	if it.password == nil || l.PasswordHash == "" {
		return true, nil
	}
	return b.passwords.Matches(ctx, l.PasswordHash, *it.password)
}

// rememberReuse records the reused links under the Idempotency-Key, so that a repeat of the request returns
// the same links even if they have been edited since.
func (b *Batch) rememberReuse(ctx context.Context, items []*Item) error {
	var claims []link.Claim
	for _, it := range items {
		for _, claim := range it.draft.Claims {
			if claim.Kind == link.ItemClaim && it.Reused {
				claim.Value = -int64(it.Link.ID)
			}
			if (claim.Kind == link.RequestClaim || claim.Kind == link.ItemClaim) && it.Reused {
				claims = append(claims, claim)
			}
		}
	}
	if len(claims) == 0 {
		return nil
	}
	return b.creator.Store.Hold(ctx, claims)
}

// consultClaims handles the conflicts that inserting the item's exclusive claims would meet, without
// inserting.
func (b *Batch) consultClaims(ctx context.Context, it *Item) error {
	for i := range it.draft.Claims {
		claim := &it.draft.Claims[i]
		if !claim.Exclusive || !it.open() {
			continue
		}
		holder, err := b.creator.Store.Holder(ctx, *claim)
		if err == nil && holder != 0 && holder != claim.Value {
			err = b.claimHeld(ctx, it, claim, holder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
