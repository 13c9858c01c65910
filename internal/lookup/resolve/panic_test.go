package resolve_test

import (
	"context"
	"sync"
	"testing"

	"pith/internal/lookup/resolve"
)

func TestAPanicFailsOneLookUpOrRound(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.create("cached", "a")
	r.create("cold", "b")
	n := r.start()
	n.expect("cached", "a")

	n.panics.Store(true)
	for range 2 {
		n.expect("cold", unavailable)
	}
	r.create("new", "c")
	n.expect("new", unavailable)
	n.expect("cached", "a")
	n.panics.Store(false)
	n.sync()
	n.expect("cold", "b")
	n.expect("new", "c")
}

func TestAPanicWhileTheFilterLoadsHidesNoLink(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.create("key", "a")
	n := r.startOn(r.newSource(), func(o *resolve.Options) { o.Source = &panickyScan{Source: o.Source} })
	n.expect("key", "a")
	n.awaitFilter()
	n.expect("key", "a")
}

// panickyScan panics in its first scan.
type panickyScan struct {
	resolve.Source
	once sync.Once
}

func (s *panickyScan) ScanKeys(ctx context.Context, visit func(string)) error {
	s.once.Do(func() { panic("a bad row") })
	return s.Source.ScanKeys(ctx, visit)
}
