// Package create makes links. It checks each request, chooses or recycles a key, and reuses an equal
// link where that is asked for.
package create

import (
	"context"
	"time"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/yield"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/link/domains"
	"pith/internal/link/edit"
	"pith/internal/link/keyrights"
)

// Store adds links. A write returns only once it is durable and in the change feed.
type Store interface {
	// Insert tries each draft independently and reports on them in order.
	Insert(ctx context.Context, drafts []*link.Draft) ([]link.Outcome, error)
	// Hold takes the claims that are free.
	Hold(ctx context.Context, claims []link.Claim) error
	// Holder returns the value under which a claim is held, or 0.
	Holder(ctx context.Context, claim link.Claim) (int64, error)
	// Holders returns the value of each of the claims that is held.
	Holders(ctx context.Context, hashes []link.ClaimHash) (map[link.ClaimHash]int64, error)
	// Links returns the links that exist among ids, in any order.
	Links(ctx context.Context, ids []link.ID) ([]*link.Link, error)
	// Link returns nil if there is no such link. It does return a deleted one.
	Link(ctx context.Context, id link.ID) (*link.Link, error)
	// HadOwner reports whether an earlier version of a link has that owner.
	HadOwner(ctx context.Context, id link.ID, owner string) (bool, error)
	// Target returns nil if the key was never used.
	Target(ctx context.Context, address string) (*link.Target, error)
	// Recyclable returns generated keys that ended no later than before, oldest first.
	// A length of 0 means any.
	Recyclable(ctx context.Context, domain string, before time.Time, length, limit int) ([]*link.Target, error)
}

// Options are the parts and settings of a Creator.
type Options struct {
	Store     Store
	Index     link.Index
	Validator *link.Validator
	Domains   *domains.Registry
	KeyRights *keyrights.Checker
	// Editor deletes an expired link whose key is recycled.
	Editor *edit.Editor
	Keys   *keygen.Generator
	IDs    *keygen.Sequence
	Limits Limits
	// RecycleAfter is how long a generated key must have been dead to be used again; 0 is never.
	RecycleAfter time.Duration
	// Now returns the time at the precision that the store keeps.
	Now func() time.Time
}

// Creator makes links.
type Creator struct {
	Options
	// recycling lets one Batch at a time take the oldest dead keys, which all would otherwise race for.
	recycling chan struct{}
	change    *link.Change
}

// New returns a Creator.
func New(o Options) *Creator { return &Creator{Options: o, recycling: make(chan struct{}, 1)} }

// WithIndex returns a copy that checks keys and domains against another index.
func (s *Creator) WithIndex(index link.Index) *Creator {
	o, validator := s.Options, *s.Validator
	validator.Index = index
	o.Index, o.Validator, o.Domains, o.KeyRights = index, &validator, o.Domains.WithIndex(index), o.KeyRights.WithIndex(index)
	return &Creator{Options: o, recycling: s.recycling, change: s.change}
}

// In returns a copy whose every creation is part of a change, and is undone with it. c may be nil.
func (s *Creator) In(c *link.Change) *Creator {
	return &Creator{Options: s.Options, recycling: s.recycling, change: c}
}

// Created is the answer to one Request: a link or an error.
type Created struct {
	Link   *link.Link
	Reused bool
	Err    error
}

// Create answers each request in order. A bad one does not fail the others.
func (s *Creator) Create(ctx context.Context, actor account.Actor, requests []Request, once Idempotency) ([]Created, error) {
	if err := actor.Need(account.Create); err != nil {
		return nil, err
	}
	if len(requests) > link.MaxBatch {
		return nil, fault.Bad("links", "a batch can hold at most %d links", link.MaxBatch)
	}
	b, err := s.NewBatch(ctx, actor)
	if err == nil {
		err = s.Limits.Charge(ctx, actor, len(requests))
	}
	if err != nil {
		return nil, err
	}
	defer b.Close()

	onceClaims := once.claimsFor(actor, b.Started)
	items := make([]*Item, len(requests))
	task := yield.From(ctx)
	for i, r := range requests {
		task.Yield()
		it := b.begin(ctx, r)
		items[i] = it
		if !it.open() {
			continue
		}
		id, err := s.IDs.Next(ctx)
		if err != nil {
			return nil, err
		}
		it.draft.Link.ID = link.ID(id)
		it.draft.Claims = append(onceClaims(i, link.ID(id)), it.reuseClaims(b.Started)...)
	}

	err = b.Commit(ctx, items)
	if err == nil {
		err = b.rememberReuse(ctx, items)
	}
	results := make([]Created, len(items))
	answered := false
	for i, it := range items {
		if it.open() {
			it.Err = err
		}
		if results[i] = it.Created; it.Link != nil {
			results[i].Link, answered = shownTo(actor, it.Link, it.draft.Link), true
			b.Validation.Policy.Mark(results[i].Link)
		}
	}
	// Links that an earlier round stored must be reported, whatever happened to the rest.
	if err != nil && !answered {
		return nil, err
	}
	return results, nil
}
