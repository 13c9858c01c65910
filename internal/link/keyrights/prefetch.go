package keyrights

import (
	"context"
	"slices"

	"pith/internal/key/keytext"
	"pith/internal/link"
)

// readsAtOnce bounds the targets in memory, since each may have a URL of 32 KiB.
const readsAtOnce = 500

// Prefetched knows which of many new keys are taken, or could capture another key's visits. It reads, in a
// few queries, only what the process's index cannot rule out. It is a link.Index itself, for the checks of
// the keys that are not Clear.
type Prefetched struct {
	link.Index
	checker *Checker
	domains link.Domains
	// unclear holds the keys that are not Clear, and targets what was found, without URLs.
	unclear link.Set
	targets map[string]*link.Target

	// reads are the addresses to read next, and readers the key that each is read for.
	reads, readers []string
}

// NewPrefetched returns a Prefetched that knows nothing yet, and whose Domains are those given.
func (s *Checker) NewPrefetched(domains link.Domains) *Prefetched {
	return &Prefetched{Index: s.Index, checker: s, domains: domains}
}

// Load looks up the keys at the addresses, and those whose visits they could capture.
func (p *Prefetched) Load(ctx context.Context, addresses []string) error {
	return p.load(ctx, addresses, true)
}

// LoadGenerated is Load for keys that are unlikely to be taken. It does not read them, so it calls a key
// Clear although inserting it may fail.
func (p *Prefetched) LoadGenerated(ctx context.Context, addresses []string) error {
	return p.load(ctx, addresses, false)
}

func (p *Prefetched) load(ctx context.Context, addresses []string, readOwn bool) error {
	var related []string
	for _, own := range addresses {
		related = p.appendRelated(related[:0], own)
		for _, address := range related {
			switch presence := p.Index.Presence(address); {
			case presence == link.Absent:
			case address != own || readOwn:
				p.reads, p.readers = append(p.reads, address), append(p.readers, own)
			case presence == link.Probable:
				p.markUnclear(own)
			}
			if len(p.reads) == readsAtOnce {
				if err := p.read(ctx); err != nil {
					return err
				}
			}
		}
	}
	if err := p.read(ctx); err != nil {
		return err
	}
	for own := range p.unclear {
		for _, address := range p.appendRelated(related[:0], own) {
			if _, known := p.targets[address]; !known && (address != own || readOwn) {
				p.targets[address] = nil
			}
		}
	}
	return nil
}

// appendRelated appends a key's address, and the others that CapturedBy starts by reading for it.
func (p *Prefetched) appendRelated(related []string, own string) []string {
	domain, key := link.SplitAddress(own)
	matches := keytext.Matches(key)
	related = append(related, own)
	for _, name := range sharingKeys(p.domains, domain) {
		for _, m := range matches {
			related = link.AppendAddresses(related, name, m, p.checker.Keys.OneCase())
		}
	}
	return slices.Compact(related)
}

func (p *Prefetched) read(ctx context.Context) error {
	if len(p.reads) == 0 {
		return nil
	}
	found, err := p.checker.Store.Targets(ctx, p.reads)
	for i, address := range p.reads {
		if t := found[address]; t != nil {
			p.markUnclear(p.readers[i])
			t.URL, p.targets[address] = "", t
		}
	}
	p.reads, p.readers = p.reads[:0], p.readers[:0]
	return err
}

func (p *Prefetched) markUnclear(own string) {
	if p.unclear == nil {
		p.unclear, p.targets = link.Set{}, map[string]*link.Target{}
	}
	p.unclear[own] = true
}

// Clear reports whether a loaded key is unused, and captures no visits.
func (p *Prefetched) Clear(address string) bool { return !p.unclear[address] }

// Target returns what Load found at a key's address, without its URL, or nil.
func (p *Prefetched) Target(address string) *link.Target { return p.targets[address] }

// Domains implements link.Index.
func (p *Prefetched) Domains(context.Context) (link.Domains, error) { return p.domains, nil }

// Presence implements link.Index.
func (p *Prefetched) Presence(address string) link.Presence {
	switch t, known := p.targets[address]; {
	case !known:
		return p.Index.Presence(address)
	case t == nil:
		return link.Absent
	}
	return link.Probable
}
