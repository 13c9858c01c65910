package resolve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pith/internal/base/delay"
	"pith/internal/base/panics"
)

// standbyCacheAge is short because a standby has no feed, and other nodes may still be changing links.
const standbyCacheAge = time.Second

var errNoDatabase = errors.New("this node has not reached the database yet")

// standby is the state of the loop that decides which partitions a node without a database may read.
type standby struct {
	*Resolver
	// loaded are the fences of the partitions that the domains and the policy were last read from.
	loaded    map[string]TierFence
	renewedAt time.Time
}

// StartStandby returns a Resolver that has only o.Replica, for a node that cannot reach the database. known is
// what earlier processes have left. It fails unless the Replica is known to have the current domains and
// policy. Only Resolve, Domains, Probe, Knowledge and Close may be called.
func StartStandby(ctx context.Context, o Options, known *Knowledge) (*Resolver, error) {
	o.CacheAge = min(o.CacheAge, standbyCacheAge)
	r := &Resolver{alphabet: o.Keys.OneCase(), recycles: o.Recycles, now: o.Now, log: o.Log, defaultHost: o.DefaultHost, cache: newCache(o), replica: newReplica(o), feed: &follower{}, shared: noSharedStore{}}
	r.feed.failing.Store(true)
	r.replica.fromOthers = *known
	s := &standby{Resolver: r, loaded: map[string]TierFence{}}
	if err := s.review(ctx); err != nil {
		r.cache.close()
		return nil, err
	}
	r.life, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.workers.Go(func() {
		for delay.For(r.life, surveyEvery) == nil {
			// After an error it goes on with what it has, like a node that has lost the database.
			if err := panics.Catch(func() error { return s.review(r.life) }); panics.Caused(err) {
				r.log.Error("a review of Redis panicked", "error", err)
			}
		}
	})
	return r, nil
}

// review admits the generations that have been vouched for, and reloads the domains and the policy.
func (s *standby) review(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	p := s.replica
	infos, surveyErr := p.Replica.Survey(ctx)
	for partition, h := range infos {
		if h != nil && h.Vouched {
			p.generations[partition].Store(h.Generation)
		}
	}
	p.learnFromPartitions(infos, Cursors{})
	vouchErr := p.vouch(ctx, infos, isDue(&s.renewedAt))
	for _, key := range []string{DomainsKey, PolicyKey} {
		if h := infos[PartitionOf(key)]; h != nil && h.TierFence != s.loaded[key] {
			s.notice(key)
			s.loaded[key] = h.TierFence
		}
	}
	err := errors.Join(s.domains.reloadStale(ctx, p.domains), s.policy.reloadStale(ctx, p.policy))
	switch {
	case err != nil && surveyErr != nil:
		return fmt.Errorf("reading Redis: %w", surveyErr)
	case errors.Is(err, errUncertain):
		return errors.New("what Redis holds may be out of date: it is empty, has missed changes, or has restarted since a node last checked it")
	case vouchErr != nil:
		return fmt.Errorf("what Redis holds may be out of date: it refuses writes, so no node can record what it has missed: %w", vouchErr)
	}
	return err
}
