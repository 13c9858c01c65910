package resolve

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"pith/internal/base/delay"
	"pith/internal/base/panics"
)

const (
	idleRound = 200 * time.Millisecond
	// roundGap is the minimum pause between rounds, so that their work is batched.
	roundGap = 20 * time.Millisecond
	// partitionsTimeout bounds each step of a round that reads no links from the database.
	partitionsTimeout = time.Second
)

// roundRules are how the rounds of a Tier and of a Replica differ.
type roundRules struct {
	// timeout bounds planning the advances, and again applying them.
	timeout time.Duration
	// maxChanges bounds the changes that one round takes from the feed, apart from the rest of its last commit.
	maxChanges int
	// plan adds a change to its partition's advance, and reports whether it may replace or remove an entry.
	plan func(a *TierAdvance, c Change) (movesFence bool)
}

// keeper advances the partitions along the feed, in rounds. Every node runs a keeper, and the first to
// reach a partition advances it.
type keeper struct {
	partitions Partitioned
	rules      roundRules
	source     Source
	follower   *follower
	log        *slog.Logger
	wake       chan struct{}

	reachable [Partitions]atomic.Bool
	// suspect is set when this node has lost track of the feed. The keeper then records the
	// partition's generation in rejected, because it may hold commits that the database has lost.
	suspect  [Partitions]atomic.Bool
	rejected [Partitions]uint64
	// verified is the generation whose marks this node has found in the feed. Only that generation
	// is read.
	verified [Partitions]uint64
	failing  bool
}

func newKeeper(o Options, f *follower, partitions Partitioned, rules roundRules) *keeper {
	return &keeper{partitions: partitions, rules: rules, source: o.Source, follower: f, log: o.Log, wake: make(chan struct{}, 1)}
}

func (k *keeper) wakeKeeper() { signal(k.wake) }

func (k *keeper) readable(partition int) bool {
	return k.reachable[partition].Load() && !k.follower.behind.Load()
}

// markUnreachable holds until a round next reaches the partition.
func (k *keeper) markUnreachable(partition int) { k.reachable[partition].Store(false) }

func (k *keeper) suspectAll() {
	for partition := range k.suspect {
		k.suspect[partition].Store(true)
	}
}

func (k *keeper) trusts(partition int, generation uint64) bool {
	return generation == k.verified[partition] && generation != k.rejected[partition]
}

// runRounds calls round whenever one is due, until ctx ends.
func (k *keeper) runRounds(ctx context.Context, round func()) {
	tick := time.NewTicker(idleRound)
	defer tick.Stop()
	for delay.For(ctx, roundGap) == nil {
		select {
		case <-ctx.Done():
		case <-tick.C:
		case <-k.wake:
		}
		round()
	}
}

// roundStep runs a part of a round that reads Redis or the database. The rest of the round must follow even a
// panic, since it records which partitions may be read.
func roundStep(ctx context.Context, timeout time.Duration, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return panics.Catch(func() error { return step(ctx) })
}

func (k *keeper) readStates(ctx context.Context) (states [Partitions]*TierState, err error) {
	err = roundStep(ctx, partitionsTimeout, func(ctx context.Context) (err error) {
		states, err = k.partitions.States(ctx)
		return err
	})
	return states, err
}

// planner returns the advances that follow from the states. It returns none with an error.
type planner func(ctx context.Context, states [Partitions]*TierState) ([]TierAdvance, error)

// advance applies what plan returns, and records which partitions may be read.
func (k *keeper) advance(ctx context.Context, states [Partitions]*TierState, plan planner) error {
	var advances []TierAdvance
	err := roundStep(ctx, k.rules.timeout, func(ctx context.Context) error {
		// After a database error nothing can be advanced, but the partitions are no staler than the local cache.
		advances, _ = plan(ctx, states)
		return nil
	})
	if len(advances) > 0 {
		err = roundStep(ctx, k.rules.timeout, func(ctx context.Context) error { return k.partitions.Advance(ctx, advances) })
	}
	for _, a := range advances {
		if !a.restarts() {
			continue
		}
		if k.verified[a.Partition] = a.To.Generation; err != nil {
			states[a.Partition] = nil // the restart failed, so its entries may be stale
		}
	}
	for partition, state := range states {
		k.reachable[partition].Store(state != nil && (state.Generation == 0 || k.trusts(partition, state.Generation)))
	}
	return err
}

// logHealth logs when rounds begin to fail, and when they recover.
func (k *keeper) logHealth(ctx context.Context, err error) {
	switch failed := err != nil; {
	case failed == k.failing || ctx.Err() != nil:
	case failed:
		k.log.Warn("Redis is not answering; look-ups go to the database", "error", err)
	default:
		k.log.Info("Redis answers again")
	}
	k.failing = err != nil
}
