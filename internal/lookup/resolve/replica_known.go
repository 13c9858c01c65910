package resolve

import "context"

// Known is how far a partition's watermark must have come before the partition may be read.
type Known struct {
	// Edits holds, for each lane, the last commit that may have changed one of the partition's entries.
	Edits Cursors `json:"edits"`
	// Changes also counts the commits that added a key. It must be covered to prove a key absent.
	Changes Cursors `json:"changes"`
}

// Knowledge is what is known of each partition.
type Knowledge [Partitions]Known

// Vouch records what a node knows of a partition, if the partition still has that generation.
type Vouch struct {
	Partition  int
	Generation uint64
	Known      Known
}

func (k *Known) add(other Known) {
	for lane := range Lanes {
		k.Edits[lane], k.Changes[lane] = max(k.Edits[lane], other.Edits[lane]), max(k.Changes[lane], other.Changes[lane])
	}
}

// beyond returns k without the commits up to read.
func beyond(read Cursors, k Known) (rest Known) {
	for lane := range Lanes {
		if k.Edits[lane] > read[lane] {
			rest.Edits[lane] = k.Edits[lane]
		}
		if k.Changes[lane] > read[lane] {
			rest.Changes[lane] = k.Changes[lane]
		}
	}
	return rest
}

// Add makes k know whatever other knows.
func (k *Knowledge) Add(other *Knowledge) {
	for partition := range k {
		k[partition].add(other[partition])
	}
}

// isReplicated reports whether a Replica holds what the change is to.
func (c Change) isReplicated() bool {
	return !c.IsNotice() || c.Key == DomainsKey || c.Key == PolicyKey
}

// replacesEntry is for a change that isReplicated.
func (c Change) replacesEntry() bool { return c.isEdit() || c.IsNotice() }

func (p *replica) known(partition int) Known {
	p.mu.Lock()
	defer p.mu.Unlock()
	known := p.fromFeed[partition]
	known.add(p.fromOthers[partition])
	return known
}

// Knowledge returns what a standby that replaces this Resolver should start with. It needs a Replica.
func (r *Resolver) Knowledge() (k Knowledge) {
	for partition := range k {
		k[partition] = r.replica.known(partition)
	}
	return k
}

func (p *replica) see(lane int, commit Commit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range commit.Changes {
		if !c.isReplicated() {
			continue
		}
		known := &p.fromFeed[PartitionOf(c.Key)]
		if known.Changes[lane] = max(known.Changes[lane], commit.Seq); c.replacesEntry() {
			known.Edits[lane] = max(known.Edits[lane], commit.Seq)
		}
	}
}

// skip assumes the worst of the commits up to heads, which have not been read.
func (p *replica) skip(heads Cursors) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for partition := range p.fromFeed {
		p.fromFeed[partition] = Known{heads, heads}
	}
}

// learnFromPartitions stands in for the feed during an outage. Partitions are advanced together, so one that is
// behind the others has missed something. That says nothing new of the commits up to read, since this node
// knows which partitions those changed.
func (p *replica) learnFromPartitions(infos [Partitions]*PartitionInfo, read Cursors) {
	var all Known
	p.mu.Lock()
	defer p.mu.Unlock()
	for partition, h := range infos {
		if p.trusts(partition, h) {
			all.add(beyond(read, Known{h.Edits, h.Watermark}))
			p.fromOthers[partition].add(beyond(read, h.Known))
		}
	}
	for partition := range p.fromOthers {
		p.fromOthers[partition].add(all)
	}
}

func (p *replica) forgetOthers() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fromOthers = Knowledge{}
}

// vouch leaves what this node knows with the partitions, for nodes that start without the database. Unless
// renew is set, it skips those to which it has nothing to add.
func (p *replica) vouch(ctx context.Context, infos [Partitions]*PartitionInfo, renew bool) error {
	var vouches []Vouch
	for partition, h := range infos {
		if !p.trusts(partition, h) {
			continue
		}
		known, recorded := p.known(partition), Known{h.Watermark, h.Watermark}
		if recorded.add(h.Known); renew || !h.Vouched || !recorded.Edits.covers(known.Edits) || !recorded.Changes.covers(known.Changes) {
			vouches = append(vouches, Vouch{partition, h.Generation, known})
		}
	}
	if len(vouches) == 0 {
		return nil
	}
	return p.Replica.Vouch(ctx, vouches)
}
