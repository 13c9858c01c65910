package resolve

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"pith/internal/base/panics"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/lookup/bloom"
)

const (
	minFilterKeys = 1 << 16
	// A filter is sized for headroom times the keys in the store, and rebuilt when it is full.
	headroom = 2
	// overfullRate is the false positive rate above which a filter counts as overfull.
	overfullRate = 0.05
	guardCheck   = time.Second
)

// FilterState says what the Bloom filter is doing.
type FilterState string

// The states of the filter.
const (
	FilterOff      FilterState = "off"
	FilterLoading  FilterState = "loading"
	FilterReady    FilterState = "ready"
	FilterOverfull FilterState = "overfull"
)

// guardSet is immutable, and is replaced whole. A new guard joins the set before it is loaded from
// the store, so that it misses no later change. It is consulted only once the load has finished.
type guardSet struct {
	era      int // incremented when changes were missed
	filter   *bloom.Filter
	loading  *bloom.Filter
	counters *counterRange
}

// guards rule out unknown keys without a query, by a Bloom filter or a check of the counters'
// range.
type guards struct {
	source   Source
	keys     *keygen.Generator
	maxBytes int64
	minKeys  int64
	log      *slog.Logger

	mu   sync.Mutex // orders replacements of set
	set  atomic.Pointer[guardSet]
	wake chan struct{}
}

func newGuards(o Options) *guards {
	g := &guards{source: o.Source, keys: o.Keys, maxBytes: o.FilterBytes, minKeys: max(minFilterKeys, o.FilterKeys), log: o.Log, wake: make(chan struct{}, 1)}
	g.set.Store(&guardSet{})
	return g
}

func (g *guards) presence(key string) link.Presence {
	switch s := g.set.Load(); {
	case s.filter != nil && s.filter.MayContain(key):
		return link.Probable
	case s.filter != nil, s.counters != nil && s.counters.excludes(key):
		return link.Absent
	}
	return link.Unknown
}

// add must be called for every key after its commit.
func (g *guards) add(key string) {
	s := g.set.Load()
	if s.filter != nil {
		s.filter.Add(key)
	}
	if s.loading != nil {
		s.loading.Add(key)
	}
	if s.counters != nil {
		s.counters.add(key)
	}
}

func (g *guards) effective() bool {
	state, _ := g.filterState()
	return state == FilterReady
}

func (g *guards) filterState() (FilterState, int64) {
	switch f := g.set.Load().filter; {
	case g.maxBytes == 0:
		return FilterOff, 0
	case f == nil:
		return FilterLoading, 0
	case f.FalsePositiveRate() > overfullRate:
		return FilterOverfull, f.Bytes()
	default:
		return FilterReady, f.Bytes()
	}
}

// reset discards the guards, and those being loaded, since they may have missed a key.
func (g *guards) reset() {
	g.mu.Lock()
	g.set.Store(&guardSet{era: g.set.Load().era + 1})
	g.mu.Unlock()
	signal(g.wake)
}

// update changes the set, unless there has been a reset since era.
func (g *guards) update(era int, change func(*guardSet)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s := *g.set.Load(); s.era == era {
		change(&s)
		g.set.Store(&s)
	}
}

func (g *guards) run(ctx context.Context) {
	check := time.NewTicker(guardCheck)
	defer check.Stop()
	for failed := false; ; {
		err := panics.Catch(func() error { return g.maintain(ctx) })
		if err != nil && !failed && ctx.Err() == nil {
			g.log.Warn("cannot load the filter of keys; will keep trying", "error", err)
		}
		failed = err != nil
		select {
		case <-ctx.Done():
			return
		case <-check.C:
		case <-g.wake:
		}
	}
}

func (g *guards) maintain(ctx context.Context) error {
	s := g.set.Load()
	if s.filter == nil && s.counters == nil {
		counters := newCounterRange(g.keys)
		g.update(s.era, func(s *guardSet) { s.counters = counters })
		if err := counters.load(ctx, g.source); err != nil {
			g.update(s.era, func(s *guardSet) { s.counters = nil })
			return err
		}
	}
	// A filter at its size cap is also rebuilt when the keys double, with fewer hash functions.
	if g.maxBytes == 0 || s.filter != nil && s.filter.Count() < s.filter.Capacity() {
		return nil
	}
	return g.loadFilter(ctx, s.era)
}

func (g *guards) loadFilter(ctx context.Context, era int) error {
	counts, err := g.source.KeyCounts(ctx)
	if err != nil {
		return err
	}
	capacity := max(g.minKeys, headroom*counts.Total())
	if old := g.set.Load().filter; old != nil {
		capacity = max(capacity, headroom*old.Capacity())
	}
	filter := bloom.New(capacity, g.maxBytes)
	g.update(era, func(s *guardSet) { s.loading = filter })
	err = g.source.ScanKeys(ctx, filter.Add)
	g.update(era, func(s *guardSet) {
		if s.loading = nil; err == nil {
			s.filter, s.counters = filter, nil
		}
	})
	if state, _ := g.filterState(); err == nil && state == FilterOverfull {
		g.log.Warn("the filter of keys does not fit; raise --filter-mib", "keys", counts.Total(), "false_positives", filter.FalsePositiveRate())
	}
	return err
}
