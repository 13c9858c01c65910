package linkimport

import (
	"context"
	"maps"
	"slices"

	"pith/internal/key/keytext"
	"pith/internal/link"
)

// An import reads this many keys and links at a time, since a URL may have 32 KiB and a link far more.
const targetsAtOnce, linksAtOnce = 500, 32

// prefetched holds the keys, claims and links that one batch needs, read in a few queries. It is a
// link.Index, so the key checks need no query for each row.
type prefetched struct {
	link.Index
	alphabet keytext.OneCase
	domains  link.Domains
	targets  map[string]*link.Target // without URLs, by address, with nil for a key that is free
	holders  map[link.ClaimHash]int64
	links    map[link.ID]*link.Link // from the last call of loadLinks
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
	return &prefetched{Index: s.Index, alphabet: s.Keys.OneCase(), domains: domains, targets: map[string]*link.Target{}}, nil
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

// load reads the rows' keys and claims, and the keys whose visits they could capture.
func (p *prefetched) load(ctx context.Context, store Store, pending []*pendingRow) (err error) {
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
	for addresses := range slices.Chunk(slices.Sorted(maps.Keys(p.targets)), targetsAtOnce) {
		found, err := store.Targets(ctx, addresses)
		if err != nil {
			return err
		}
		for address, t := range found {
			t.URL, p.targets[address] = "", t
		}
	}
	p.holders, err = store.Holders(ctx, hashes)
	return err
}

// loadLinks reads the links that the first rows name, and returns how many rows that covers.
func (p *prefetched) loadLinks(ctx context.Context, store Store, pending []*pendingRow) (covered int, err error) {
	ids := map[link.ID]bool{}
	for ; covered < len(pending) && len(ids) < linksAtOnce; covered++ {
		row := pending[covered]
		if row.Err != nil {
			continue
		}
		if holder := p.holders[row.claim.Hash]; holder != 0 {
			ids[link.ID(holder)] = true
		}
		for _, key := range append(row.want.Keys(), row.Joining...) {
			if t := p.targets[link.Address(row.want.Domain, key)]; t != nil && !t.Deleted {
				ids[t.LinkID] = true
			}
		}
	}
	p.links = map[link.ID]*link.Link{}
	links, err := store.Links(ctx, slices.Collect(maps.Keys(ids)))
	for _, l := range links {
		p.links[l.ID] = l
	}
	return covered, err
}
