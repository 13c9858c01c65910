// Package resolve finds the link for a visit. A cache, a Bloom filter and a range check answer most
// visits without a query, and the change feed keeps all three up to date so that they never hide a
// link.
package resolve

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"pith/internal/base/fault"
	"pith/internal/key/keygen"
	"pith/internal/key/keytext"
	"pith/internal/link"
)

const (
	// databaseTimeout is the longest that a visit waits for the database before it gets 503.
	databaseTimeout = 2 * time.Second
	// refreshTimeout is how long a visit waits for a reload of an entry that is stale only by age.
	refreshTimeout = 100 * time.Millisecond
)

// Source is the database behind a Resolver.
type Source interface {
	// Target returns nil if the key was never used. It also answers for a link.SpellingsAddress.
	Target(ctx context.Context, key string) (*link.Target, error)
	Feed
	Domains(ctx context.Context) (link.Domains, error)
	Policy(ctx context.Context) (*link.Policy, error)
	// ScanKeys visits at least every key and link.SpellingsAddress that was committed before the call.
	ScanKeys(ctx context.Context, visit func(key string)) error
	KeyCounts(ctx context.Context) (link.KeyCounts, error)
	// CounterHighs returns the highest ID ever leased, by counter.
	CounterHighs(ctx context.Context) (map[string]int64, error)
}

// Options are a Resolver's dependencies and limits.
type Options struct {
	Source       Source
	Tier         Tier            // may be nil
	Replica      *ReplicaOptions // in place of Tier; may be nil
	Keys         *keygen.Generator
	CacheEntries int64
	CacheBytes   int64
	CacheAge     time.Duration
	// Recycles is whether the generated key of an expired link may be given to a new link.
	Recycles bool
	// DefaultHost is the host name of the default domain.
	DefaultHost string
	// FilterBytes caps the Bloom filter; 0 turns it off.
	FilterBytes int64
	// FilterKeys sizes the filter for at least this many keys, where many are about to be added.
	FilterKeys int64
	// MissRate caps the database look-ups per second that find nothing, while no effective filter
	// is loaded.
	MissRate int
	Now      func() time.Time
	Log      *slog.Logger
}

// Resolver answers look-ups. It is safe for concurrent use.
type Resolver struct {
	source      Source
	alphabet    keytext.OneCase
	recycles    bool
	now         func() time.Time
	log         *slog.Logger
	cache       *cache
	guards      *guards
	feed        *follower
	missLimiter *missLimiter
	shared      sharedStore
	replica     *replica // answers during an outage; may be nil

	defaultHost string
	// missedChanges wakes rereadAfterGaps.
	missedChanges chan struct{}

	domains  mirror[link.Domains]
	policy   mirror[*link.Policy]
	accounts atomic.Uint64 // the epoch

	lookups, cacheHits, ruledOut, missHits atomic.Int64

	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Start returns a Resolver that works at once, and loads its filter in the background.
func Start(ctx context.Context, o Options) (*Resolver, error) {
	r := &Resolver{source: o.Source, alphabet: o.Keys.OneCase(), recycles: o.Recycles, now: o.Now, log: o.Log, defaultHost: o.DefaultHost, cache: newCache(o), guards: newGuards(o), missLimiter: newMissLimiter(o.MissRate)}
	r.replica, r.missedChanges = newReplica(o), make(chan struct{}, 1)
	r.feed = newFollower(o.Source, r, o.Log)
	r.shared = newSharedStore(o, r)
	// Read the feed's position before loading the filter, so that every later commit arrives by the
	// feed.
	if err := r.feed.start(ctx); err != nil {
		r.cache.close()
		return nil, err
	}
	r.life, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.workers.Go(func() { r.feed.run(r.life) })
	r.shared.round(ctx)
	r.workers.Go(func() { r.shared.run(r.life) })
	r.workers.Go(func() { r.guards.run(r.life) })
	r.workers.Go(func() { r.rereadAfterGaps(r.life) })
	return r, nil
}

// Close stops the background work. No look-up may run during or after the call.
func (r *Resolver) Close() {
	r.shared.drain(r.life)
	r.stop()
	r.workers.Wait()
	r.cache.close()
}

// Presence tells what the filter or the range check knows of key.
func (r *Resolver) Presence(key string) link.Presence {
	if r.feed.behind.Load() {
		return link.Unknown
	}
	return r.guards.presence(key)
}

// Sync waits for a poll of the change feed that began after the call. The poll starts at once, since the
// caller is about to write, or has just written, and that costs more than a poll.
func (r *Resolver) Sync(ctx context.Context) error { return r.awaitPoll(ctx, pollBatch) }

// Probe is Sync for anonymous callers, who wait their turn as visits do.
func (r *Resolver) Probe(ctx context.Context) error { return r.awaitPoll(ctx, 1) }

func (r *Resolver) awaitPoll(ctx context.Context, callers int64) error {
	if r.source == nil {
		return errUnavailable(errNoDatabase)
	}
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	_, err := r.feed.sync(ctx, callers)
	return err
}

// Publish adds this process's own commits to the guards and caches, without waiting for the feed.
func (r *Resolver) Publish(targets []*link.Target) {
	now, at := r.now(), r.cache.stamp()
	for _, t := range targets {
		r.guards.add(t.Address())
		r.cache.publish(t, now)
		// Edits are not offered: the tier would evict them again on reaching them in the feed.
		if !(Change{Version: t.Version}).isEdit() {
			r.shared.offer(t, at)
		} else {
			r.shared.edited()
		}
	}
}

// Stats are a Resolver's figures since it started.
type Stats struct {
	// Each look-up of a key is answered by the database, the cache, a guard, the cache of misses or the Tier.
	Lookups, CacheHits, RuledOut, MissHits, TierHits int64

	// FeedLag is the greatest possible age of a change that the Resolver has not read yet.
	FeedLag      time.Duration
	FeedFailing  bool
	Polls        int64
	CachedLinks  int
	CachedMisses int
	Filter       FilterState
	FilterBytes  int64
	Fill         *Fill // nil without a Replica
}

// Stats returns the current figures.
func (r *Resolver) Stats() Stats {
	s := Stats{
		Lookups: r.lookups.Load(), CacheHits: r.cacheHits.Load(), RuledOut: r.ruledOut.Load(), MissHits: r.missHits.Load(),
		Polls: r.feed.polls.Load(), FeedLag: time.Since(*cmp.Or(r.feed.caughtUpAt.Load(), &r.feed.started)), FeedFailing: r.feed.failing.Load(),
		CachedLinks: r.cache.links.EstimatedSize(), CachedMisses: r.cache.misses.EstimatedSize(),
	}
	s.TierHits, s.Fill = r.shared.stats()
	s.Filter, s.FilterBytes = r.guards.filterState()
	return s
}

func errUnavailable(cause error) error {
	return fault.New(fault.Unavailable, "", "the database is not answering; try again shortly").Because(cause)
}
