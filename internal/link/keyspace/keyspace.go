// Package keyspace counts the stored keys, so that the key generator knows when to make longer ones
// and an operator can see how many are left.
package keyspace

import (
	"context"

	"pith/internal/account"
	"pith/internal/key/keygen"
	"pith/internal/key/keytext"
	"pith/internal/link"
)

// Store counts keys.
type Store interface {
	KeyCounts(ctx context.Context) (link.KeyCounts, error)
}

// Options are the parts of a Counter.
type Options struct {
	Store Store
	Keys  *keygen.Generator
}

// Counter measures how full the key space is.
type Counter struct{ Options }

func byLength(c link.KeyCounts) []int64 {
	counts := make([]int64, keytext.MaxLength+1)
	for _, row := range c {
		if row.Scheme != link.ForeignScheme && row.Length < len(counts) {
			counts[row.Length] += row.Keys
		}
	}
	return counts
}

// SchemeOf returns the scheme under which a link's main key is counted.
func SchemeOf(keys *keygen.Generator, l *link.Link) string {
	switch {
	case l.Origin == link.Origin(keygen.Counter):
		return keys.CounterScheme()
	case l.Origin == link.Custom && !keys.Fits(l.Key):
		return link.ForeignScheme
	}
	return string(l.Origin)
}

// RefreshKeyCounts tells the key generator how full the store is, other processes' keys included.
func (s *Counter) RefreshKeyCounts(ctx context.Context) error {
	stored, err := s.Store.KeyCounts(ctx)
	if err == nil {
		s.Keys.SetCounts(byLength(stored))
	}
	return err
}

// KeySpace describes the store's key space or, if links is positive, one with that many links.
func (s *Counter) KeySpace(ctx context.Context, actor account.Actor, links int64) (keygen.Space, error) {
	if err := actor.Need(account.Administer); err != nil {
		return keygen.Space{}, err
	}
	if links > 0 {
		return s.Keys.SpaceFor(links), nil
	}
	stored, err := s.Store.KeyCounts(ctx)
	if err != nil {
		return keygen.Space{}, err
	}
	return s.Keys.Space(byLength(stored)), nil
}

// RestoredSchemeOf is SchemeOf for a link from another instance, whose counter is not this one's.
func (s *Counter) RestoredSchemeOf(l *link.Link) string {
	if l.Origin == link.Origin(keygen.Counter) {
		return link.RestoredScheme
	}
	return SchemeOf(s.Keys, l)
}
