package resolve

import (
	"context"
	"hash/fnv"
	"log/slog"
	"sync/atomic"
	"time"

	"pith/internal/link"
)

const (
	// Partitions is the number of parts of a Tier. Each stands alone, with its own TierState, so
	// that whatever happens to one of them happens to its entries and its state alike.
	Partitions = 64
	// tierPatience is the longest that a look-up waits for the Tier.
	tierPatience = 50 * time.Millisecond
	maxTierQueue = 1 << 14
)

// TierFence changes whenever a partition may have had an entry withdrawn.
type TierFence struct {
	// Generation is never 0 for a partition that exists. Entries of another one do not count.
	Generation uint64
	// Edits holds, for each lane, the last commit that withdrew an entry or may have.
	Edits Cursors
}

// TierState is how far a partition has followed the feed.
type TierState struct {
	TierFence
	Watermark Cursors
	// Marks are those of the commits at the Watermark. A restored database gives the same numbers to
	// other commits, and only the marks show that.
	Marks [Lanes]int64
}

// TierAdvance removes entries and sets a partition's state in one step, if that is still From.
type TierAdvance struct {
	Partition int
	From, To  TierState
	Withdraw  []string
}

// TierFill stores entries in a partition, if its fence is still the same.
type TierFill struct {
	Partition int
	Fence     TierFence
	Targets   []*link.Target
}

// Tier is a cache of targets that all nodes share. It may lose anything, or go back in time.
type Tier interface {
	// Get reads a partition's state and a key's entry, or nil, at one instant. It returns when ctx ends.
	Get(ctx context.Context, partition int, key string) (TierState, *link.Target, error)
	// States returns nil for each partition that could not be read, with an error for one of them.
	States(ctx context.Context) ([Partitions]*TierState, error)
	Advance(ctx context.Context, advances []TierAdvance) error
	Fill(ctx context.Context, fills []TierFill) error
}

// PartitionOf is the same on every node.
func PartitionOf(key string) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(key)) // cannot fail
	return int(h.Sum32() >> 8 % Partitions)
}

// sharedTier uses a Tier only as far as the feed vouches for it, and helps to keep it up to date.
// Misses are never stored there, so only edits, not creations, can make it wrong.
type sharedTier struct {
	tier     Tier
	feed     Feed
	follower *follower
	cache    *cache
	log      *slog.Logger

	reachable [Partitions]atomic.Bool
	// doubt is set when this node has lost track of the feed. The keeper then condemns the
	// partition's generation, which may hold commits that the database has lost.
	doubt     [Partitions]atomic.Bool
	condemned [Partitions]uint64
	// verified is the generation whose marks this node has found in the feed. No other is read.
	verified [Partitions]uint64
	failing  bool
	offers   chan offer
	wake     chan struct{}
	hits     atomic.Int64
}

// offer is a target that was current when this node's cache was at a stamp.
type offer struct {
	target *link.Target
	stamp  stamp
}

// get returns the key's target, or nil if the tier lacks it, lags or does not answer in time.
func (s *sharedTier) get(ctx context.Context, key string) *link.Target {
	partition := PartitionOf(key)
	if s == nil || s.doubt[partition].Load() || !s.reachable[partition].Load() || s.follower.behind.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, tierPatience)
	defer cancel()
	edits := s.follower.position.Load().edits
	state, t, err := s.tier.Get(ctx, partition, key)
	if err != nil {
		s.reachable[partition].Store(false) // until the keeper hears from it again
		return nil
	}
	if t == nil || !state.Watermark.covers(edits) {
		return nil
	}
	s.hits.Add(1)
	return t
}

// offer queues t for the tier, or drops it if the queue is full.
func (s *sharedTier) offer(t *link.Target, at stamp) {
	if s == nil || t == nil {
		return
	}
	select {
	case s.offers <- offer{t, at}:
	default:
	}
}

func (s *sharedTier) distrust() {
	for partition := 0; s != nil && partition < Partitions; partition++ {
		s.doubt[partition].Store(true)
	}
}

// hurry has the keeper run a round now.
func (s *sharedTier) hurry() {
	if s != nil {
		signal(s.wake)
	}
}

// fills returns the offers that are safe to store under the states just read. That needs this node
// to know of every edit that the partition has applied, and none of them to be to the offered key.
// An edit that it applies from now on either moves the fence first, or removes the entry afterwards.
func (s *sharedTier) fills(states [Partitions]*TierState, offers []offer) (fills []TierFill, early []offer) {
	cursors := s.follower.position.Load().cursors
	var targets [Partitions][]*link.Target
	for _, o := range offers {
		partition := PartitionOf(o.target.Address())
		switch state := states[partition]; {
		case state == nil || !s.cache.stillCurrent(o.target, o.stamp):
		case state.Generation == 0 || !cursors.covers(state.Edits):
			early = append(early, o)
		default:
			targets[partition] = append(targets[partition], o.target)
		}
	}
	for partition, list := range targets {
		if len(list) > 0 {
			fills = append(fills, TierFill{Partition: partition, Fence: states[partition].TierFence, Targets: list})
		}
	}
	return fills, early
}
