package resolve

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"pith/internal/link"
)

// Replica is a shared store that holds every key, every list of spellings, the domains and the policy. It may
// lose a partition or roll one back, but never loses one entry alone, so a full partition proves a key absent.
type Replica interface {
	// Partitioned.Advance also stores TierAdvance.Store, and empties a partition whose generation changes.
	Partitioned
	// Read returns a key's entry, or nil, with its partition's state at that instant. It returns when ctx ends.
	Read(ctx context.Context, partition int, key string) (state TierState, full bool, t *link.Target, err error)
	// Survey returns nil for each partition that could not be read, with an error for one of them.
	Survey(ctx context.Context) ([Partitions]*PartitionInfo, error)
	// Copy reports whether the first of the copies was applied.
	Copy(ctx context.Context, copies []Copy) (applied bool, err error)
	Vouch(ctx context.Context, vouches []Vouch) error
}

// PartitionInfo is all that a Replica records about a partition.
type PartitionInfo struct {
	TierState
	Progress Progress
	// Vouched is set if a Vouch has reached the process that serves the partition now. If not, the partition
	// may come from an old snapshot.
	Vouched bool
	Known   Known // of the last Vouch
}

// ReplicaSource is what a Replica is filled from. Both methods include the lists of spellings.
type ReplicaSource interface {
	// TargetsAt returns, by address, those of the keys that have been used.
	TargetsAt(ctx context.Context, keys []string) (map[string]*link.Target, error)
	// TargetsAfter returns up to limit of the targets that follow an address, in a fixed order that starts
	// at "". It returns none only at the end.
	TargetsAfter(ctx context.Context, after string, limit int) ([]*link.Target, error)
}

// ReplicaOptions make a Resolver read from a Replica, and help to keep it.
type ReplicaOptions struct {
	Replica Replica
	Source  ReplicaSource // nil for a standby
}

var errUncertain = errors.New("the replica cannot tell")

// replica reads from a Replica only when the key's partition has applied every change that this node knows of.
type replica struct {
	ReplicaOptions

	// generations are the ones that may be read, or 0. None may be read while needsRecheck is set, which lasts from losing
	// track of the feed until the keeper has taken note.
	generations  [Partitions]atomic.Uint64
	needsRecheck atomic.Bool
	fill         atomic.Pointer[Fill]
	hits         atomic.Int64

	mu sync.Mutex
	// fromFeed is what this node has read itself. fromOthers comes from other processes, and is used
	// only without the database, since it may be from before a restore.
	fromFeed, fromOthers Knowledge
}

func newReplica(o Options) *replica {
	if o.Replica == nil {
		return nil
	}
	p := &replica{ReplicaOptions: *o.Replica}
	p.fill.Store(&Fill{})
	return p
}

// read returns nil for a key that has never been used, and errUncertain unless it is sure of its answer.
func (p *replica) read(ctx context.Context, key string) (*link.Target, error) {
	partition := PartitionOf(key)
	generation, known := p.generations[partition].Load(), p.known(partition)
	if generation == 0 || p.needsRecheck.Load() {
		return nil, errUncertain
	}
	state, full, t, err := p.Replica.Read(ctx, partition, key)
	switch {
	case err != nil:
		return nil, err
	case state.Generation != generation, !state.Watermark.covers(known.Edits), t == nil && (!full || !state.Watermark.covers(known.Changes)):
		return nil, errUncertain
	}
	p.hits.Add(1)
	return t, nil
}

// trusts reports whether a partition was read, and is of the generation that may be used.
func (p *replica) trusts(partition int, h *PartitionInfo) bool {
	return h != nil && h.Generation != 0 && h.Generation == p.generations[partition].Load() && !p.needsRecheck.Load()
}
