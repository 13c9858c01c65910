package linkimport

import (
	"context"
	"maps"
	"slices"

	"pith/internal/key/keytext"
	"pith/internal/link"
)

// prefetched is what the store held for one batch of an import. As an Index it spares the rules a
// query for each link.
type prefetched struct {
	link.Index
	alphabet keytext.OneCase
	domains  link.Domains
	targets  map[string]*link.Target // by address, with nil for a key that is free
	holders  map[link.ClaimHash]int64
	links    map[link.ID]*link.Link
}

func newPrefetched(ctx context.Context, s *Importer, mode Mode) (*prefetched, error) {
	domains, err := s.Store.Domains(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range mode.Planned {
		if mode.DryRun {
			domains[name] = &link.Domain{Name: name}
		}
	}
	return &prefetched{Index: s.Index, alphabet: s.Keys.OneCase(), domains: domains, targets: map[string]*link.Target{}, links: map[link.ID]*link.Link{}}, nil
}

func (k *prefetched) Domains(context.Context) (link.Domains, error) { return k.domains, nil }

func (k *prefetched) Presence(address string) link.Presence {
	switch t, asked := k.targets[address]; {
	case !asked:
		return k.Index.Presence(address)
	case t == nil:
		return link.Absent
	}
	return link.Probable
}

// load reads the pending' keys, those whose visits they could capture, and the links behind them.
func (k *prefetched) load(ctx context.Context, store Store, pending []*pendingRow) error {
	var hashes []link.ClaimHash
	for _, a := range pending {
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
			k.targets[link.Address(a.want.Domain, key)] = nil
			for _, m := range keytext.Matches(key) {
				for _, address := range link.AddressesOf(a.want.Domain, m, k.alphabet) {
					k.targets[address] = nil
				}
				if d := k.domains[a.want.Domain]; d != nil && d.DefaultKeys {
					for _, address := range link.AddressesOf("", m, k.alphabet) {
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
	var ids []link.ID
	for _, t := range found {
		ids = append(ids, t.LinkID)
	}
	for _, id := range k.holders {
		ids = append(ids, link.ID(id))
	}
	links, err := store.Links(ctx, ids)
	for _, l := range links {
		k.links[l.ID] = l
	}
	return err
}
