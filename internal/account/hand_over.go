package account

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"pith/internal/base/fault"
)

// Removed stands in histories for a user who has been removed. No user can have this name.
const Removed = "(removed user)"

// abandonedAfter is how long a hand-over must have stood still before a server carries it on.
const abandonedAfter = 10 * time.Second

// HandOver is the work that is left once a user has been removed or renamed: to take the name out of links,
// keys and histories, which may be millions of rows. Nobody can have the name until that is done.
type HandOver struct {
	// ID tells this hand-over from a later one of the same name.
	ID   string
	Name string
	// Heir gets the links. After a rename, that is the user's new name.
	Heir    string
	Renamed bool
	// Actor and Token go into the history of each link.
	Actor, Token string
	// Links counts the user's links at the start, deleted ones too.
	Links    int64
	WorkedAt time.Time
	// Revives means that the user is disabled, so that their links will work again. It is not stored.
	Revives bool
}

// Replacement returns what histories say in place of the name. They must not credit an heir with another's edits.
func (h *HandOver) Replacement() string {
	if h.Renamed {
		return h.Heir
	}
	return Removed
}

// HandOverStore carries hand-overs out. Any number of processes may work on one at once.
type HandOverStore interface {
	// OwnedLinks counts a user's links, deleted ones too.
	OwnedLinks(ctx context.Context, name string) (int64, error)
	// CarryOut replaces the name in every table. From its start, no change to a link can store the name again.
	CarryOut(ctx context.Context, h *HandOver) error
	// EndHandOver frees the name, and has a removed user's text erased from the database's files.
	EndHandOver(ctx context.Context, h *HandOver) error
}

// MayBeUser reports whether an owner or an actor stands for a stored user, and not for a part of Pith.
func MayBeUser(name string) bool {
	return name != Operator && name != Public && userName.MatchString(name)
}

// handOverOf returns the unfinished hand-over of a name, or nil.
func handOverOf(ctx context.Context, r Reader, name string) (*HandOver, error) {
	all, err := r.HandOvers(ctx)
	for _, h := range all {
		if h.Name == name {
			return h, nil
		}
	}
	return nil, err
}

// beginHandOver takes h.Name out of the accounts, and records the work that is left.
func (s *Service) beginHandOver(ctx context.Context, tx Tx, actor Actor, h *HandOver) error {
	others, err := tx.HandOvers(ctx)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.Heir == h.Name {
			return fault.New(fault.Conflict, "", "links are still being handed to %q; try again shortly", h.Name)
		}
	}
	newName := "" // a removal ends the shares, since the heir's own links were never chosen for them
	if h.Renamed {
		newName = h.Heir
	}
	if err := renameInShares(ctx, tx, actor, "owner", h.Name, newName); err != nil {
		return err
	}
	h.ID, h.Actor, h.Token, h.WorkedAt = rand.Text(), actor.Owner, actor.TokenName, s.now()
	return tx.BeginHandOver(ctx, h)
}

func (s *Service) finishHandOver(ctx context.Context, h *HandOver) error {
	err := s.o.Store.CarryOut(ctx, h)
	if err == nil && s.o.Feed != nil {
		err = s.o.Feed.Sync(ctx) // so that no link is cached under the name once it is free
	}
	if err == nil {
		err = s.o.Store.EndHandOver(ctx, h)
	}
	if err != nil {
		return fault.New(fault.Unavailable, "", "the account has been changed, but handing on its links was interrupted; "+
			"a server will finish that, and so will repeating this request").Because(err)
	}
	return nil
}

// ResumeHandOvers finishes the hand-overs whose requests were cut off.
func (s *Service) ResumeHandOvers(ctx context.Context) error {
	all, err := s.read.HandOvers(ctx)
	for _, h := range all {
		if s.now().Sub(h.WorkedAt) >= abandonedAfter {
			err = errors.Join(err, s.finishHandOver(ctx, h))
		}
	}
	return err
}
