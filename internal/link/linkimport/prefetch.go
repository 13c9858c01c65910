package link

import (
	"context"
	"maps"
	"slices"

	"pith/internal/key/keytext"
)

// knowledge is what the store held for one batch of an import. As an Index it spares the rules a
// query for each link.
type knowledge struct {
	Index
	alphabet keytext.OneCase
	domains  Domains
	targets  map[string]*Target // by address, with nil for a key that is free
	holders  map[ClaimHash]int64
	links    map[ID]*Link
}

func newKnowledge(ctx context.Context, s *Service, mode ImportMode) (*knowledge, error) {
	domains, err := s.store.Domains(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range mode.Planned {
		if mode.DryRun {
			domains[name] = &Domain{Name: name}
		}
	}
	return &knowledge{Index: s.index, alphabet: s.keys.OneCase(), domains: domains, targets: map[string]*Target{}, links: map[ID]*Link{}}, nil
}

func (k *knowledge) Domains(context.Context) (Domains, error) { return k.domains, nil }

func (k *knowledge) Presence(address string) Presence {
	switch t, asked := k.targets[address]; {
	case !asked:
		return k.Index.Presence(address)
	case t == nil:
		return Absent
	}
	return Probable
}

// learn reads the arrivals' keys, those whose visits they could capture, and the links behind them.
func (k *knowledge) learn(ctx context.Context, store ImportStore, arrivals []*arrival) error {
	var hashes []ClaimHash
	for _, a := range arrivals {
		if a.Err != nil {
			continue
		}
		if a.want.Key == "" {
			hashes = append(hashes, a.claim.Hash)
			continue
		}
		for _, key := range append(a.want.Keys(), a.Joining...) {
			if !keytext.Storable(key) {
				continue
			}
			k.targets[Address(a.want.Domain, key)] = nil
			for _, m := range keytext.Matches(key) {
				for _, address := range addressesOf(a.want.Domain, m, k.alphabet) {
					k.targets[address] = nil
				}
				if d := k.domains[a.want.Domain]; d != nil && d.DefaultKeys {
					for _, address := range addressesOf("", m, k.alphabet) {
						k.targets[address] = nil
					}
				}
			}
		}
	}
	found, err := store.Targets(ctx, slices.Sorted(maps.Keys(k.targets)))
	if err != nil {
		return err
	}
	maps.Copy(k.targets, found)
	if k.holders, err = store.Holders(ctx, hashes); err != nil {
		return err
	}
	var ids []ID
	for _, t := range found {
		ids = append(ids, t.LinkID)
	}
	for _, id := range k.holders {
		ids = append(ids, ID(id))
	}
	links, err := store.Links(ctx, ids)
	for _, l := range links {
		k.links[l.ID] = l
	}
	return err
}
