package keyrights

import (
	"context"

	"pith/internal/link"
)

// Preload returns a copy for the edits of many links, which has read the keys at the addresses in a few queries.
func (s *Checker) Preload(ctx context.Context, addresses []string) (*Checker, error) {
	if len(addresses) == 0 {
		return s, nil
	}
	found, err := s.Store.Targets(ctx, addresses)
	if err != nil {
		return nil, err
	}
	store := preloadedStore{Store: s.Store, targets: make(map[string]*link.Target, len(addresses))}
	for _, address := range addresses {
		store.targets[address] = found[address]
	}
	o := s.Options
	o.Store = store
	return &Checker{o}, nil
}

type preloadedStore struct {
	Store
	targets map[string]*link.Target // nil for a key that was never used
}

func (s preloadedStore) Target(ctx context.Context, address string) (*link.Target, error) {
	if t, known := s.targets[address]; known {
		return t, nil
	}
	return s.Store.Target(ctx, address)
}
