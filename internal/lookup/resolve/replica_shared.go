package resolve

import (
	"context"
	"errors"
	"slices"
	"sync"

	"pith/internal/base/delay"
	"pith/internal/link"
)

// sharedReplica reads from a Replica while the database answers, and helps to keep it filled and up to date.
type sharedReplica struct {
	*keeper
	replica *replica
	cache   *cache
}

func newSharedReplica(o Options, r *Resolver) *sharedReplica {
	k := newKeeper(o, r.feed, o.Replica.Replica, roundRules{timeout: replicaTimeout, maxChanges: replicaChangesPerRound, plan: planStore})
	return &sharedReplica{keeper: k, replica: r.replica, cache: r.cache}
}

func (s *sharedReplica) lookUp(ctx context.Context, key string) (t *link.Target, sure bool) {
	partition := PartitionOf(key)
	if !s.readable(partition) {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, sharedReadTimeout)
	defer cancel()
	t, err := s.replica.read(ctx, key)
	if err != nil && !errors.Is(err, errUncertain) {
		s.markUnreachable(partition)
	}
	return t, err == nil
}

// offer has nothing to do, since the feed brings every key.
func (s *sharedReplica) offer(*link.Target, stamp) {}

// edited polls at once, so that a takedown reaches the replica without delay.
func (s *sharedReplica) edited() { signal(s.follower.wanted) }

func (s *sharedReplica) committed(lane int, commit Commit) bool {
	s.replica.see(lane, commit)
	return true
}

func (s *sharedReplica) skipped(heads Cursors) { s.replica.skip(heads) }

func (s *sharedReplica) lostTrack(rewound bool) {
	if rewound {
		s.suspectAll()
	}
	s.replica.needsRecheck.Store(true)
}

func (s *sharedReplica) stats() (int64, *Fill) { return s.replica.hits.Load(), s.replica.fill.Load() }

// run lets a shutdown cancel a round, which may be long. drain has stored the last changes by then.
func (s *sharedReplica) run(ctx context.Context) {
	var filling sync.WaitGroup
	defer filling.Wait()
	filling.Go(func() { (&filler{sharedReplica: s}).run(ctx) })
	s.runRounds(ctx, func() { s.round(ctx) })
}

// drain gives the keeper a moment to store the last changes, since there may be no other node to do so.
func (s *sharedReplica) drain(ctx context.Context) {
	if s.follower.failing.Load() || ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	if _, err := s.follower.sync(ctx, pollBatch); err != nil {
		return
	}
	goal := s.follower.position.Load().cursors
	behind := func(state *TierState) bool { return !state.Watermark.covers(goal) }
	for ok := true; ok; ok = delay.For(ctx, roundGap) == nil {
		if states, err := s.partitions.States(ctx); err != nil || !slices.ContainsFunc(states[:], behind) {
			return
		}
		s.wakeKeeper()
	}
}
