package resolve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"pith/internal/link"
)

const (
	replicaChangesPerRound = 2000
	// replicaTimeout bounds each step that moves many rows.
	replicaTimeout = 10 * time.Second
)

var errFeedChanged = errors.New("the database may have lost commits while its rows were read")

func (s *sharedReplica) round(ctx context.Context) {
	states, err := s.readStates(ctx)
	s.recheck()
	s.logHealth(ctx, errors.Join(err, s.advance(ctx, states, s.planWithRows)))
	s.admit()
}

func planStore(a *TierAdvance, c Change) (movesFence bool) {
	if !c.isReplicated() {
		return false
	}
	a.changes = append(a.changes, c)
	return c.replacesEntry()
}

func (s *sharedReplica) planWithRows(ctx context.Context, states [Partitions]*TierState) ([]TierAdvance, error) {
	if s.follower.failing.Load() {
		return nil, nil
	}
	advances, err := s.plan(ctx, states)
	if err == nil {
		err = s.addRows(ctx, advances)
	}
	if err != nil {
		return nil, err
	}
	return advances, nil
}

// recheck has the generations verified again after this node has lost track of the feed. Emptying them, as
// for a Tier, would let one node that was away for a while cause a copy of the whole database.
func (s *sharedReplica) recheck() {
	if s.replica.needsRecheck.Load() {
		clear(s.verified[:])
		s.admit()
		s.replica.needsRecheck.Store(false)
	}
}

// admit lets look-ups read the verified generations.
func (s *sharedReplica) admit() {
	for partition, generation := range s.verified {
		if s.suspect[partition].Load() || !s.trusts(partition, generation) {
			generation = 0
		}
		s.replica.generations[partition].Store(generation)
	}
}

// addRows gives each advance the present rows of the keys that its commits changed.
func (s *sharedReplica) addRows(ctx context.Context, advances []TierAdvance) error {
	since := s.cache.stamp()
	if err := s.rewindRestarts(ctx, advances); err != nil {
		return err
	}
	versions := map[string]int64{}
	for _, a := range advances {
		for _, c := range a.changes {
			versions[c.Key] = max(versions[c.Key], c.Version)
		}
	}
	if len(versions) == 0 {
		return nil
	}
	rows, err := s.readRows(ctx, versions)
	if err != nil {
		return err
	}
	for i, a := range advances {
		advances[i].Store = make(map[string]*link.Target, len(a.changes))
		for _, c := range a.changes {
			advances[i].Store[c.Key] = rows[c.Key]
		}
	}
	return s.seeCommitsSince(ctx, since)
}

// rewindRestarts starts each new generation a few commits back, because a sharded database may not show
// their rows to the fill yet. It also has the domains and the policy stored, which the fill does not read.
func (s *sharedReplica) rewindRestarts(ctx context.Context, advances []TierAdvance) (err error) {
	var start *Heads
	for i := range advances {
		a := &advances[i]
		if !a.restarts() {
			continue
		}
		if start == nil {
			if start, err = s.recentHeads(ctx); err != nil {
				return err
			}
		}
		a.restart(*start)
		for _, key := range []string{DomainsKey, PolicyKey} {
			if PartitionOf(key) == a.Partition {
				a.changes = append(a.changes, Change{Key: key})
			}
		}
		s.wakeKeeper()
	}
	return nil
}

func (s *sharedReplica) recentHeads(ctx context.Context) (*Heads, error) {
	at := s.follower.position.Load()
	heads := &Heads{at.cursors, at.marks}
	for lane, head := range at.cursors {
		if head == 0 {
			continue
		}
		commits, err := s.source.FeedCommits(ctx, lane, max(0, head-replayedCommits), 1)
		if err != nil {
			return nil, err
		}
		if len(commits) > 0 && commits[0].Seq <= head {
			heads.Cursors[lane], heads.Marks[lane] = commits[0].Seq-1, commits[0].Follows
		}
	}
	return heads, nil
}

// readRows returns an entry for each key, of at least the given version.
func (s *sharedReplica) readRows(ctx context.Context, versions map[string]int64) (map[string]*link.Target, error) {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(versions)), func(key string) bool { return Change{Key: key}.IsNotice() })
	rows, err := s.replica.Source.TargetsAt(ctx, keys)
	if _, changed := versions[DomainsKey]; changed && err == nil {
		rows[DomainsKey], err = packDomains(ctx, s.source)
	}
	if _, changed := versions[PolicyKey]; changed && err == nil {
		rows[PolicyKey], err = packPolicy(ctx, s.source)
	}
	if err != nil {
		return nil, err
	}
	for key, version := range versions {
		if t := rows[key]; t == nil || t.Version < version {
			return nil, fmt.Errorf("the database does not show version %d of a key yet", version)
		}
	}
	return rows, nil
}

// seeCommitsSince waits for a poll. Rows that were just read may come from commits beyond the watermark, and
// only a node that has seen those commits notices if the database loses them.
func (s *sharedReplica) seeCommitsSince(ctx context.Context, since stamp) error {
	if _, err := s.follower.sync(ctx, 1); err != nil {
		return err
	}
	if s.cache.stamp().epoch != since.epoch {
		return errFeedChanged
	}
	return nil
}
