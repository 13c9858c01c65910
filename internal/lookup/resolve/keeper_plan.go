package resolve

import (
	"context"
	"math/rand/v2"
)

// plan works out each partition's next state.
func (k *keeper) plan(ctx context.Context, states [Partitions]*TierState) (advances []TierAdvance, err error) {
	if k.follower.behind.Load() {
		return nil, nil
	}
	at := k.follower.position.Load()
	goal := Heads{at.cursors, at.marks}
	heads := goal
	for _, state := range states {
		if state != nil && !goal.covers(state.Watermark) {
			if heads, err = k.source.FeedHeads(ctx); err != nil {
				return nil, err
			}
			break
		}
	}
	if err := k.verify(ctx, states, goal, heads); err != nil {
		return nil, err
	}

	var next [Partitions]*TierAdvance
	for partition, state := range states {
		if state == nil {
			continue
		}
		next[partition] = &TierAdvance{Partition: partition, From: *state, To: *state}
		if k.suspect[partition].Load() {
			k.reachable[partition].Store(false)
			k.rejected[partition] = state.Generation
			k.suspect[partition].Store(false)
		}
		// A watermark beyond the feed's end is from before the database was restored.
		if state.Generation == 0 || !k.trusts(partition, state.Generation) || !heads.covers(state.Watermark) {
			next[partition].restart(goal)
		}
	}
	budget, first := k.rules.maxChanges, rand.N(Lanes) // so that a busy lane cannot starve the others
	for i := range Lanes {
		if err := k.planLane(ctx, (first+i)%Lanes, goal, &next, &budget); err != nil {
			return nil, err
		}
	}
	for _, a := range next {
		if a != nil && a.To != a.From {
			advances = append(advances, *a)
		}
	}
	return advances, nil
}

func (k *keeper) planLane(ctx context.Context, lane int, goal Heads, next *[Partitions]*TierAdvance, budget *int) error {
	for *budget > 0 {
		from := goal.Cursors[lane]
		for _, a := range next {
			if a != nil {
				from = min(from, a.To.Watermark[lane])
			}
		}
		if from == goal.Cursors[lane] {
			return nil
		}
		commits, err := k.source.FeedCommits(ctx, lane, from, commitsPerRead)
		if err != nil {
			return err
		}
		if !continues(commits, from) {
			for _, a := range next {
				if a != nil && a.To.Watermark[lane] == from {
					a.restart(goal)
				}
			}
			continue
		}
		for _, commit := range commits {
			k.planCommit(commit, lane, next)
			if *budget -= 1 + len(commit.Changes); *budget <= 0 {
				break
			}
		}
	}
	k.wakeKeeper()
	return nil
}

func (k *keeper) planCommit(commit Commit, lane int, next *[Partitions]*TierAdvance) {
	for _, c := range commit.Changes {
		if a := next[PartitionOf(c.Key)]; a != nil && a.To.Watermark[lane] < commit.Seq && k.rules.plan(a, c) {
			a.To.Edits[lane] = commit.Seq
		}
	}
	for _, a := range next {
		if a != nil && a.To.Watermark[lane] < commit.Seq {
			a.To.Watermark[lane], a.To.Marks[lane] = commit.Seq, commit.Mark
		}
	}
}
