package link

import (
	"cmp"
	"context"

	"pith/internal/account"
	"pith/internal/key/keygen"
	"pith/internal/key/keytext"
)

// ForeignScheme marks aliases, and custom keys that no strategy could make. They fill no key space.
const ForeignScheme = "foreign"

// Census counts every key ever stored, tombstones included.
type Census []KeyCount

// KeyCount is the number of keys of one length that were made in one way.
type KeyCount struct {
	Scheme string
	Length int
	Keys   int64
}

// Total is the number of keys.
func (c Census) Total() (n int64) {
	for _, row := range c {
		n += row.Keys
	}
	return n
}

// Only reports whether every key was made by scheme.
func (c Census) Only(scheme string) bool {
	for _, row := range c {
		if row.Scheme != scheme {
			return false
		}
	}
	return true
}

func (c Census) byLength() []int64 {
	counts := make([]int64, keytext.MaxLength+1)
	for _, row := range c {
		if row.Scheme != ForeignScheme && row.Length < len(counts) {
			counts[row.Length] += row.Keys
		}
	}
	return counts
}

func (s *Service) scheme(l *Link) string {
	switch {
	case l.Origin == Origin(keygen.Counter):
		return s.keys.CounterScheme()
	case l.Origin == Custom && !s.keys.Fits(l.Key):
		return ForeignScheme
	}
	return string(l.Origin)
}

// RefreshCensus tells the key generator how full the store is, other processes' keys included.
func (s *Service) RefreshCensus(ctx context.Context) error {
	census, err := s.store.Census(ctx)
	if err == nil {
		s.keys.SetCounts(census.byLength())
	}
	return err
}

// KeySpace describes the store's key space or, if links is positive, one with that many links.
func (s *Service) KeySpace(ctx context.Context, actor account.Actor, links int64) (keygen.Space, error) {
	if err := actor.Need(account.Administer); err != nil {
		return keygen.Space{}, err
	}
	if links > 0 {
		return s.keys.SpaceFor(links), nil
	}
	census, err := s.store.Census(ctx)
	if err != nil {
		return keygen.Space{}, err
	}
	return s.keys.Space(census.byLength()), nil
}

// RestoredScheme marks keys that another instance generated in a way of its own.
const RestoredScheme = "restored"

// RestoredSchemeOf returns what the main key of a link from another instance counts as in the Census.
func (s *Service) RestoredSchemeOf(l *Link) string {
	if l.Origin == Origin(keygen.Counter) {
		return RestoredScheme
	}
	return s.scheme(l)
}

// CatchUp makes this process see what has been written to the store behind the Service's back.
func (s *Service) CatchUp(ctx context.Context) error {
	return cmp.Or(s.index.Sync(ctx), s.RefreshCensus(ctx))
}
