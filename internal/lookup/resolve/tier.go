package resolve

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"pith/internal/link"
)

const maxTierQueue = 1 << 14

// Tier is a cache of targets that all nodes share. It may lose any data, or roll back to an earlier
// state.
type Tier interface {
	Partitioned
	// Get reads a partition's state and a key's entry, or nil, at one instant. It returns when ctx ends.
	Get(ctx context.Context, partition int, key string) (TierState, *link.Target, error)
	Fill(ctx context.Context, fills []TierFill) error
}

// TierFill stores entries in a partition, if its fence is still the same.
type TierFill struct {
	Partition int
	Fence     TierFence
	Targets   []*link.Target
}

// sharedTier reads from a Tier only when the partition has applied every edit that this node knows
// of, and helps to keep the Tier up to date. Misses are never stored there, so only edits, not
// creations, can make an entry stale.
type sharedTier struct {
	*keeper
	tier   Tier
	cache  *cache
	offers chan offer
	// deferred are the offers that must wait for a later round.
	deferred []offer
	hits     atomic.Int64
}

// offer is a target to store in the tier, with the cache's stamp from when the target was current.
type offer struct {
	target *link.Target
	stamp  stamp
}

func newSharedTier(o Options, r *Resolver) *sharedTier {
	k := newKeeper(o, r.feed, o.Tier, roundRules{timeout: partitionsTimeout, maxChanges: changesPerPoll, plan: planWithdrawal})
	return &sharedTier{keeper: k, tier: o.Tier, cache: r.cache, offers: make(chan offer, maxTierQueue)}
}

func planWithdrawal(a *TierAdvance, c Change) (movesFence bool) {
	if c.isEdit() {
		a.Withdraw = append(a.Withdraw, c.Key)
	}
	return c.isEdit()
}

// isSpellings reports whether key is the address of a list of spellings, which a Tier does not hold.
func isSpellings(key string) bool {
	_, _, ok := link.SplitSpellingsAddress(key)
	return ok
}

func (s *sharedTier) lookUp(ctx context.Context, key string) (t *link.Target, sure bool) {
	partition := PartitionOf(key)
	if isSpellings(key) || s.suspect[partition].Load() || !s.readable(partition) {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, sharedReadTimeout)
	defer cancel()
	edits := s.follower.position.Load().edits
	state, t, err := s.tier.Get(ctx, partition, key)
	if err != nil {
		s.markUnreachable(partition)
		return nil, false
	}
	if t == nil || !state.Watermark.covers(edits) {
		return nil, false
	}
	s.hits.Add(1)
	return t, true
}

// offer queues t for the tier, or drops it if the queue is full.
func (s *sharedTier) offer(t *link.Target, at stamp) {
	select {
	case s.offers <- offer{t, at}:
		s.wakeKeeper()
	default:
	}
}

func (s *sharedTier) committed(_ int, commit Commit) bool {
	return slices.ContainsFunc(commit.Changes, Change.isEdit)
}

func (s *sharedTier) lostTrack(bool)        { s.suspectAll() }
func (s *sharedTier) stats() (int64, *Fill) { return s.hits.Load(), nil }
func (s *sharedTier) edited()               {}
func (s *sharedTier) skipped(Cursors)       {}
func (s *sharedTier) drain(context.Context) {}

// run does not let a shutdown cancel a round, so that the last links created still reach the tier.
func (s *sharedTier) run(ctx context.Context) {
	uncancelled := context.WithoutCancel(ctx)
	s.runRounds(ctx, func() { s.round(uncancelled) })
	if len(s.deferred)+len(s.offers) > 0 {
		s.round(uncancelled)
	}
}

func (s *sharedTier) round(ctx context.Context) {
	offers := s.deferred
	for len(s.offers) > 0 && len(offers) < maxTierQueue {
		offers = append(offers, <-s.offers)
	}
	states, err := s.readStates(ctx)
	fills, early := s.fills(states, offers)
	s.deferred = early[:min(len(early), maxTierQueue/2)]
	if len(fills) > 0 {
		err = errors.Join(err, roundStep(ctx, partitionsTimeout, func(ctx context.Context) error { return s.tier.Fill(ctx, fills) }))
	}
	s.logHealth(ctx, errors.Join(err, s.advance(ctx, states, s.plan)))
}

// fills returns the offers that are safe to store, given the states just read, and the offers to
// retry later. An offer is safe if this node has seen every edit that the partition has applied,
// and none of those edits changed the offered key. A later edit either moves the fence, which
// rejects the fill, or removes the entry after the fill.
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
