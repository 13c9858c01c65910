package resolve

import (
	"context"
	"hash/fnv"
	"math/rand/v2"

	"pith/internal/link"
)

// Partitions is the number of independent parts of a Tier or a Replica. Each has its own TierState, so
// that a partition's entries and state are always lost or rolled back together.
const Partitions = 64

// PartitionOf returns the partition that holds key. The result is the same on every node.
func PartitionOf(key string) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(key)) // cannot fail
	return int(h.Sum32() >> 8 % Partitions)
}

// TierFence changes whenever a partition may have had an entry withdrawn.
type TierFence struct {
	// Generation is never 0 for a partition that exists. Entries of other generations are ignored.
	Generation uint64
	// Edits holds, for each lane, the last commit that withdrew an entry or may have.
	Edits Cursors
}

// TierState is how far a partition has followed the feed.
type TierState struct {
	TierFence
	Watermark Cursors
	// Marks are the marks of the commits at the Watermark. A restored database reuses commit
	// numbers, and only the marks reveal that.
	Marks [Lanes]int64
}

// TierAdvance atomically removes entries and sets a partition's state to To, if the state is still
// From.
type TierAdvance struct {
	Partition int
	From, To  TierState
	Withdraw  []string
	// Store is for a Replica, which is given the new entries, by address, in place of Withdraw.
	Store   map[string]*link.Target
	changes []Change // what Store must be filled for
}

// restart empties the partition, by giving it a new generation.
func (a *TierAdvance) restart(at Heads) {
	a.To, a.Withdraw, a.changes = TierState{TierFence{Generation: rand.Uint64() | 1, Edits: at.Cursors}, at.Cursors, at.Marks}, nil, nil
}

func (a *TierAdvance) restarts() bool { return a.From.Generation != a.To.Generation }

// Partitioned is a store whose partitions follow the feed.
type Partitioned interface {
	// States returns nil for each partition that could not be read, with an error for one of them.
	States(ctx context.Context) ([Partitions]*TierState, error)
	Advance(ctx context.Context, advances []TierAdvance) error
}
