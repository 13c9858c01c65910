// Package keyrights decides who may have a key. A link must not take a key from another link, nor
// capture the visits that reach another owner's link through an inexact match.
package keyrights

import (
	"context"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/link/domains"
)

// Store reads keys.
type Store interface {
	// Target returns nil if the key was never used.
	Target(ctx context.Context, address string) (*link.Target, error)
	// Targets returns the keys that were ever used among addresses, by address, without their rules and variants.
	Targets(ctx context.Context, addresses []string) (map[string]*link.Target, error)
}

// Options are the parts of a Checker.
type Options struct {
	Store   Store
	Index   link.Index
	Domains *domains.Registry
	Keys    *keygen.Generator
	// Home is the prefix of the dashboard's URLs.
	Home weburl.Base
}

// Checker checks the keys that links ask for.
type Checker struct{ Options }

// WithIndex returns a copy that reads another index.
func (s *Checker) WithIndex(index link.Index) *Checker {
	return &Checker{Options{s.Store, index, s.Domains.WithIndex(index), s.Keys, s.Home}}
}

// Check makes the checks of one request. Before the first that needs it, the index catches up with
// other processes.
type Check struct {
	// Synced means that the index has caught up. A caller that has just read the keys may set it.
	Synced bool

	checker *Checker
	actor   account.Actor
}

// NewCheck returns a Check for one request by actor.
func (s *Checker) NewCheck(actor account.Actor) *Check { return &Check{checker: s, actor: actor} }

// Edit checks that an existing link may have the keys in f, and returns the tombstones that it would take.
func (c *Check) Edit(ctx context.Context, l *link.Link, f link.Fields) (link.Takes, error) {
	takes, forwards := link.Takes{}, f.PathControls(l).TakesPaths()
	for _, key := range f.GivenKeys() {
		field := "aliases"
		if f.Rename != nil && key == *f.Rename {
			field = "key"
		}
		holder, err := c.checker.Store.Target(ctx, link.Address(l.Domain, key))
		switch {
		case err != nil:
		case holder == nil:
			err = c.FreeKey(ctx, l, field, key)
		case holder.Deleted || holder.LinkID != l.ID:
			if takes[key], err = holder.Version, c.Replace(ctx, l, field, holder); err == nil && forwards {
				err = c.PathsUnder(ctx, l, field, key)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return takes, c.forwarding(ctx, l, f)
}

// forwarding returns a Conflict if the edit f would make l take paths that another owner's link takes today.
func (c *Check) forwarding(ctx context.Context, l *link.Link, f link.Fields) error {
	after := f.PathControls(l)
	if !after.TakesPaths() || l.TakesPaths() {
		return nil
	}
	for _, key := range append([]string{l.Key}, l.Aliases...) {
		if err := c.PathsUnder(ctx, l, after.PathsField(), key); err != nil {
			return err
		}
	}
	return nil
}

// PathsUnder returns a Conflict if another owner's link forwards the paths under a key.
func (c *Check) PathsUnder(ctx context.Context, l *link.Link, field, key string) error {
	return c.path(ctx, l, field, key, key+"/=/x") // no key has a =, so only a prefix matches
}

// FreeKey returns a Conflict if an unused key would capture visits meant for another owner's link.
func (c *Check) FreeKey(ctx context.Context, l *link.Link, field, key string) error {
	return c.path(ctx, l, field, key, key)
}

// path returns a Conflict about key if l may not capture the visits to path.
func (c *Check) path(ctx context.Context, l *link.Link, field, key, path string) error {
	if !c.Synced {
		if err := c.checker.Index.Sync(ctx); err != nil {
			return err
		}
		c.Synced = true
	}
	captured, err := c.checker.CapturedBy(ctx, l.Owner, l.Domain, path)
	if err != nil {
		return err
	}
	return c.pointToDirectory(ctx, captured, MayCapture(c.actor, l, field, key, captured))
}

// MayReplace returns a Conflict unless l may have the key that holder has, or had.
func MayReplace(actor account.Actor, l *link.Link, field string, holder *link.Target) error {
	switch {
	case holder.Deleted && holder.LinkID == l.ID:
		return nil
	case holder.TakenDown() && actor.Role != account.AdminRole && actor.Manages(holder.Owner):
		return fault.New(fault.Conflict, field, "%q is the key of a link that an admin took down, and only an admin can bring it back", holder.Key)
	case !holder.Deleted:
		return fault.New(fault.Conflict, field, "%q is already taken", holder.Key)
	case !holder.Custom || !actor.Manages(holder.Owner):
		return fault.New(fault.Conflict, field, "%q belonged to a deleted link and cannot be given to another", holder.Key)
	case !actor.Can(account.Write):
		return fault.New(fault.Conflict, field, "%q belonged to a deleted link; taking it again needs a token with the scope write", holder.Key)
	}
	return nil
}
