package resolve

import (
	"math"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"pith/internal/link"
)

const (
	maxMisses       = 50_000
	maxPendingLoads = 4096
)

// cache holds targets and misses. Reads take no lock. Every write takes mu, so that a slow load
// cannot overwrite a newer change from the feed.
//
// Entries are not evicted by age, because stale entries are served while the database is down.
type cache struct {
	links  *otter.Cache[string, *entry]
	misses *otter.Cache[string, *entry] // separate, so that a flood of unknown keys cannot evict links
	made   time.Time
	maxAge time.Duration
	// epoch is incremented when changes may have been missed, which makes every entry stale.
	epoch atomic.Uint32

	mu          sync.Mutex
	pending     map[string]*pendingLoad
	minVersions *minVersions
}

func newCache(o Options) *cache {
	// Every entry weighs at least CacheBytes/CacheEntries, so the weight limit also caps the count.
	share := min(max(1, o.CacheBytes/o.CacheEntries), math.MaxUint32)
	return &cache{
		links: otter.Must(&otter.Options[string, *entry]{
			MaximumWeight: uint64(min(o.CacheBytes, share*o.CacheEntries)),
			Weigher:       func(_ string, e *entry) uint32 { return uint32(max(share, int64(e.size()))) },
		}),
		misses:      otter.Must(&otter.Options[string, *entry]{MaximumSize: int(min(o.CacheEntries, maxMisses))}),
		made:        o.Now(),
		maxAge:      o.CacheAge,
		pending:     map[string]*pendingLoad{},
		minVersions: newMinVersions(),
	}
}

func (c *cache) close() {
	c.links.StopAllGoroutines()
	c.misses.StopAllGoroutines()
}

func (c *cache) link(key string) *entry {
	e, _ := c.links.GetIfPresent(key)
	return e
}

func (c *cache) missing(key string, now time.Time) bool {
	e, ok := c.misses.GetIfPresent(key)
	return ok && c.fresh(e, now)
}

// inCurrentEpoch reports whether the feed has been followed without a gap since e was loaded.
func (c *cache) inCurrentEpoch(e *entry) bool { return e.epoch.Load() == c.epoch.Load() }

func (c *cache) fresh(e *entry, now time.Time) bool {
	return c.inCurrentEpoch(e) && now.Sub(c.made)-time.Duration(e.loaded.Load()) < c.maxAge
}

// renewed returns e, marked as loaded now. The caller holds mu.
func (c *cache) renewed(e *entry, now time.Time) *entry {
	e.loaded.Store(int64(now.Sub(c.made)))
	e.epoch.Store(c.epoch.Load())
	return e
}

// keep caches t. The caller holds mu.
func (c *cache) keep(t *link.Target, now time.Time) {
	if old, ok := c.links.GetEntryQuietly(t.Address()); ok {
		// Entries in use are reloaded often. Reallocating unchanged ones would fragment the heap.
		if reflect.DeepEqual(old.Value.target(new(link.Target)), t) {
			c.renewed(old.Value, now)
			return
		}
		c.links.Invalidate(old.Key) // otherwise otter keeps the old key, whose memory includes the old URL
	}
	address, e := newEntry(t)
	c.links.Set(address, c.renewed(e, now))
}

func (c *cache) markStale() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.epoch.Add(1)
}

// announce records a change from the feed, and evicts the key's entry if it is older or from an
// earlier epoch.
func (c *cache) announce(change Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raise(change)
	if e, ok := c.links.GetEntryQuietly(change.Key); ok && (e.Value.version < change.Version || !c.inCurrentEpoch(e.Value)) {
		c.links.Invalidate(change.Key)
	}
}

func (c *cache) publish(t *link.Target, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	address := t.Address()
	if e, ok := c.links.GetEntryQuietly(address); ok && e.Value.version > t.Version && c.inCurrentEpoch(e.Value) {
		return
	}
	if c.raise(Change{Key: address, Version: t.Version}) == t.Version {
		c.keep(t, now)
	}
}

// adopt caches what a Replica says of key, unless a newer version is known or changes may have been missed
// since epoch. t is nil for an unused key.
func (c *cache) adopt(key string, t *link.Target, epoch uint32, now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if epoch != c.epoch.Load() {
		return false
	}
	newest := c.minVersions.of(key)
	if e, ok := c.links.GetEntryQuietly(key); ok && c.inCurrentEpoch(e.Value) {
		newest = max(newest, e.Value.version)
	}
	if t == nil || t.Version < newest {
		return newest == 0
	}
	c.keep(t, now)
	return true
}

// raise notes that a version exists, and returns the newest one known.
func (c *cache) raise(change Change) int64 {
	c.misses.Invalidate(change.Key)
	if f := c.pending[change.Key]; f != nil {
		f.minVersion = max(f.minVersion, change.Version)
	}
	return c.minVersions.raise(change.Key, change.Version)
}

// stamp marks a point in the cache's history, for stillCurrent.
type stamp struct {
	epoch     uint32
	rotations uint64
}

func (c *cache) stamp() stamp {
	c.mu.Lock()
	defer c.mu.Unlock()
	return stamp{c.epoch.Load(), c.minVersions.rotations}
}

// stillCurrent reports whether t, which was current at the stamp, is known to be unchanged since.
func (c *cache) stillCurrent(t *link.Target, since stamp) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return since.epoch == c.epoch.Load() && c.minVersions.rotations-since.rotations < 2 && c.minVersions.of(t.Address()) <= t.Version
}

// forget marks every entry stale and also drops the announced versions, because the database may
// have been restored to an earlier state.
func (c *cache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.minVersions = newMinVersions()
	c.epoch.Add(1)
}
