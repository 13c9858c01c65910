package resolve

import (
	"context"
	"sync"
	"sync/atomic"

	"pith/internal/key/keygen"
	"pith/internal/link"
)

// counterRange rules out keys beyond the highest ID, while the store holds only counter keys.
type counterRange struct {
	keys   *keygen.Generator
	loaded atomic.Bool
	mixed  atomic.Bool // the store holds some other key

	mu    sync.RWMutex
	highs map[string]int64
}

func newCounterRange(keys *keygen.Generator) *counterRange {
	return &counterRange{keys: keys, highs: map[string]int64{}}
}

func (c *counterRange) load(ctx context.Context, source Source) error {
	counts, err := source.KeyCounts(ctx)
	if err != nil {
		return err
	}
	if !counts.Only(c.keys.CounterScheme()) {
		c.mixed.Store(true)
		return nil
	}
	highs, err := source.CounterHighs(ctx)
	if err != nil {
		return err
	}
	for counter, high := range highs {
		c.raise(counter, high)
	}
	c.loaded.Store(true)
	return nil
}

// add widens the range to hold key, however the key was made.
func (c *counterRange) add(key string) {
	if c.mixed.Load() {
		return
	}
	if counter, id, ok := c.locate(key); ok {
		c.raise(counter, id)
	} else {
		c.mixed.Store(true)
	}
}

// locate ignores the domain, because all domains share the same counters.
func (c *counterRange) locate(address string) (counter string, id int64, ok bool) {
	_, key := link.SplitAddress(address)
	return c.keys.Locate(key)
}

func (c *counterRange) raise(counter string, id int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.highs[counter] = max(c.highs[counter], id)
}

func (c *counterRange) excludes(key string) bool {
	if !c.loaded.Load() || c.mixed.Load() {
		return false
	}
	counter, id, ok := c.locate(key)
	if !ok {
		return true
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	high, used := c.highs[counter]
	return !used || id > high
}
