package resolve

import (
	"math"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"pith/internal/link"
)

const (
	// entryOverhead is about what an entry costs besides its text.
	entryOverhead = 256
	maxMisses     = 50_000
	maxFlights    = 4096
)

// entry is a target, or in the cache of misses the lack of one.
type entry struct {
	target *link.Target
	loaded atomic.Int64 // in nanoseconds since the cache was made
	epoch  atomic.Uint64
}

// newEntry returns an entry for a copy of t, and its address. They lie in two blocks and not five, since
// a redirect spends longer on fetching them from memory than on anything it does with them.
func newEntry(t *link.Target) (address string, e *entry) {
	block := &struct {
		entry
		link.Target
	}{Target: *t}
	block.target = &block.Target
	text := t.Address() + t.URL + t.Owner
	text, block.Owner = text[:len(text)-len(t.Owner)], text[len(text)-len(t.Owner):]
	address, block.URL = text[:len(text)-len(t.URL)], text[len(text)-len(t.URL):]
	block.Key = address[len(address)-len(t.Key):]
	return address, &block.entry
}

// flight is a load in progress.
type flight struct {
	key   string
	floor int64 // the newest version announced; an older row must be read again
	epoch uint64

	done   chan struct{}
	target *link.Target
	err    error
}

// cache holds targets and misses. Reads take no lock. Every write takes mu, so that a slow load
// and an announcement cannot pass each other.
//
// Age does not evict: an old entry is all there is while the database is down.
type cache struct {
	links  *otter.Cache[string, *entry]
	misses *otter.Cache[string, *entry] // apart, so that a flood cannot push links out
	made   time.Time
	maxAge time.Duration
	// epoch moves on when changes may have gone unseen, which makes every entry old.
	epoch atomic.Uint64

	mu      sync.Mutex
	flights map[string]*flight
	floors  *floors
}

func newCache(o Options) *cache {
	// No entry weighs less than its share of the bytes, so one bound enforces both.
	share := min(max(1, o.CacheBytes/o.CacheEntries), math.MaxUint32)
	return &cache{
		links: otter.Must(&otter.Options[string, *entry]{
			MaximumWeight: uint64(min(o.CacheBytes, share*o.CacheEntries)),
			Weigher: func(key string, e *entry) uint32 {
				return uint32(max(share, int64(entryOverhead+len(key)+len(e.target.URL)+controlsWeight(e.target.Controls))))
			},
		}),
		misses:  otter.Must(&otter.Options[string, *entry]{MaximumSize: int(min(o.CacheEntries, maxMisses))}),
		made:    o.Now(),
		maxAge:  o.CacheAge,
		flights: map[string]*flight{},
		floors:  newFloors(),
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

// vouchedFor reports whether the feed has been followed without a break since e was loaded.
func (c *cache) vouchedFor(e *entry) bool { return e.epoch.Load() == c.epoch.Load() }

func (c *cache) fresh(e *entry, now time.Time) bool {
	return c.vouchedFor(e) && now.Sub(c.made)-time.Duration(e.loaded.Load()) < c.maxAge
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
		// Every entry in use is loaded again and again. Were it moved each time, the heap would be full of gaps.
		if reflect.DeepEqual(old.Value.target, t) {
			c.renewed(old.Value, now)
			return
		}
		c.links.Invalidate(old.Key) // or otter would keep that string, and the old destination with it
	}
	address, e := newEntry(t)
	c.links.Set(address, c.renewed(e, now))
}

func (c *cache) distrust() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.epoch.Add(1)
}

// announce withdraws whatever is older than the change.
func (c *cache) announce(change Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raise(change)
	if e, ok := c.links.GetEntryQuietly(change.Key); ok && (e.Value.target.Version < change.Version || !c.vouchedFor(e.Value)) {
		c.links.Invalidate(change.Key)
	}
}

func (c *cache) publish(t *link.Target, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	address := t.Address()
	if e, ok := c.links.GetEntryQuietly(address); ok && e.Value.target.Version > t.Version && c.vouchedFor(e.Value) {
		return
	}
	if c.raise(Change{Key: address, Version: t.Version}) == t.Version {
		c.keep(t, now)
	}
}

// raise notes that a version exists, and returns the newest one known.
func (c *cache) raise(change Change) int64 {
	c.misses.Invalidate(change.Key)
	if f := c.flights[change.Key]; f != nil {
		f.floor = max(f.floor, change.Version)
	}
	return c.floors.raise(change.Key, change.Version)
}

// join returns the flight for key, and whether the caller must fly it; nil if there are too many.
func (c *cache) join(key string, now time.Time) (f *flight, leader bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.flights[key]; f != nil {
		return f, false
	}
	f = &flight{key: strings.Clone(key), floor: c.floors.of(key), epoch: c.epoch.Load(), done: make(chan struct{})}
	// A flight may have landed since the caller looked.
	if e := c.link(key); e != nil && c.fresh(e, now) {
		f.target = e.target
	} else if !c.missing(key, now) {
		if len(c.flights) >= maxFlights {
			return nil, false
		}
		c.flights[f.key] = f
		return f, true
	}
	close(f.done)
	return f, false
}

// land ends a flight with what it read, unless that may be out of date.
func (c *cache) land(f *flight, t *link.Target, now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if epoch := c.epoch.Load(); f.epoch != epoch {
		f.epoch = epoch
		return false
	}
	switch {
	case t == nil && f.floor == 0:
		c.links.Invalidate(f.key)
		c.misses.Set(f.key, c.renewed(&entry{}, now))
	case t != nil && t.Version >= f.floor:
		c.keep(t, now)
	default:
		return false
	}
	f.target = t
	c.end(f)
	return true
}

func (c *cache) abandon(f *flight, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f.err = err
	c.end(f)
}

func (c *cache) end(f *flight) {
	delete(c.flights, f.key)
	close(f.done)
}

// stamp is a moment in the cache's life.
type stamp struct{ epoch, turns uint64 }

func (c *cache) stamp() stamp {
	c.mu.Lock()
	defer c.mu.Unlock()
	return stamp{c.epoch.Load(), c.floors.turns}
}

// stillCurrent reports that no change to t, which was current at a stamp, has been announced since.
func (c *cache) stillCurrent(t *link.Target, since stamp) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return since.epoch == c.epoch.Load() && c.floors.turns-since.turns < 2 && c.floors.of(t.Address()) <= t.Version
}

// forget is distrust, and also drops the announced versions: the database may have been restored
// to an earlier state.
func (c *cache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.floors = newFloors()
	c.epoch.Add(1)
}

// controlsWeight allows for the slack in the lists that decoding has grown.
func controlsWeight(c *link.Controls) int {
	if c == nil {
		return 0
	}
	return entryOverhead + c.Size()*3/2
}
