package linkimport

import (
	"context"
	"maps"
	"slices"

	"pith/internal/key/keytext"
	"pith/internal/link"
)

// prefetched holds the keys, claims and links that one batch needs, read in a few queries. It is a
// link.Index, so the key checks need no query for each row.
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

func (p *prefetched) Domains(context.Context) (link.Domains, error) { return p.domains, nil }

func (p *prefetched) Presence(address string) link.Presence {
	switch t, asked := p.targets[address]; {
	case !asked:
		return p.Index.Presence(address)
	case t == nil:
		return link.Absent
	}
	return link.Probable
}

// load reads the rows' keys, the keys whose visits they could capture, and the links that those keys lead
// to.
func (p *prefetched) load(ctx context.Context, store Store, pending []*pendingRow) error {
	var hashes []link.ClaimHash
	for _, row := range pending {
		if row.Err != nil {
			continue
		}
		if row.want.Key == "" {
			hashes = append(hashes, row.claim.Hash)
			continue
		}
		for _, key := range append(row.want.Keys(), row.Joining...) {
			if !keytext.Storable(key) {
				continue
			}
			p.targets[link.Address(row.want.Domain, key)] = nil
			for _, m := range keytext.Matches(key) {
				for _, address := range link.AddressesOf(row.want.Domain, m, p.alphabet) {
					p.targets[address] = nil
				}
				if d := p.domains[row.want.Domain]; d != nil && d.DefaultKeys {
					for _, address := range link.AddressesOf("", m, p.alphabet) {
						p.targets[address] = nil
					}
				}
			}
		}
	}
	found, err := store.Targets(ctx, slices.Sorted(maps.Keys(p.targets)))
	if err != nil {
		return err
	}
	maps.Copy(p.targets, found)
	if p.holders, err = store.Holders(ctx, hashes); err != nil {
		return err
	}
	var ids []link.ID
	for _, t := range found {
		ids = append(ids, t.LinkID)
	}
	for _, id := range p.holders {
		ids = append(ids, link.ID(id))
	}
	links, err := store.Links(ctx, ids)
	for _, l := range links {
		p.links[l.ID] = l
	}
	return err
}
