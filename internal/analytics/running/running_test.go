package running

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
)

var today = block.Day{ID: 1, Start: 2_000_000, End: 2_000_096}

// stock is a day's blocks, and counts how many are read.
type stock struct {
	blocks []block.Block
	lastID int64
	read   int
}

func (s *stock) add(clicks []click.Click) {
	var t block.Table
	for _, c := range clicks {
		s.lastID++
		t.AddVisit(&click.Visit{ID: s.lastID, Click: c})
	}
	for _, b := range t.Sort(nil).Blocks([]block.Day{today}, nil) {
		b.ID = int64(len(s.blocks))
		s.blocks = append(s.blocks, b)
	}
}

func (s *stock) advance(t *testing.T, sums *Sums) {
	t.Helper()
	if err := sums.Advance(s.snapshot(), true); err != nil {
		t.Fatal(err)
	}
}

func (s *stock) snapshot() Blocks {
	return Blocks{
		Labels: func(_ block.Links, after int64) (labels []block.Label, _ error) {
			for _, b := range s.blocks {
				if b.LastID > after {
					labels = append(labels, b.Label)
				}
			}
			return labels, nil
		},
		Read: func(labels []block.Label, _ bool, visit func(*block.Reader)) error {
			r := block.NewReader(nil)
			defer r.Release()
			for _, l := range labels {
				if err := r.Open(&s.blocks[l.ID]); err != nil {
					return err
				}
				s.read++
				visit(r)
			}
			return nil
		},
	}
}

func TestSumsHoldAcrossAMergeButNotIfAnotherVisitHasTheirLastID(t *testing.T) {
	t.Parallel()
	at := func(second time.Duration) click.Click {
		return click.Click{Link: 1, At: today.Start.Start().Add(second * time.Second)}
	}
	for want, clicks := range map[bool][]click.Click{true: {at(1), at(2), at(3)}, false: {at(1), at(3), at(4)}} {
		before, after, sums := &stock{}, &stock{}, New(Scope{}, today, DefaultLimits())
		before.add([]click.Click{at(1)})
		before.add([]click.Click{at(2)})
		before.advance(t, sums)
		if err := sums.NoteLast(before.snapshot()); err != nil {
			t.Fatal(err)
		}
		read := before.read
		if valid, err := sums.StillValid(before.snapshot()); !valid || before.read != read {
			t.Errorf("with no change: holds %t after reading %d blocks, %v", valid, before.read-read, err)
		}
		after.add(clicks)
		if valid, err := sums.StillValid(after.snapshot()); valid != want || err != nil {
			t.Errorf("holds %t, want %t; %v", valid, want, err)
		}
	}
}

func TestLongListsStayExactThroughStepsAndStorage(t *testing.T) {
	t.Parallel()
	random, blocks, want := rand.New(rand.NewPCG(1, 2)), &stock{}, rollup.Lists{}
	sums := New(Scope{}, today, DefaultLimits())
	for step := range 12 {
		clicks := make([]click.Click, 3000)
		for i := range clicks { // values that were rare become common
			clicks[i] = click.Click{Link: 1, At: today.Start.Start(), Destination: fmt.Sprint("https://example.com/", random.IntN(1500+100*step)+random.IntN(200*step+1))}
			want.Add(click.Destination, clicks[i].Destination, 1)
		}
		blocks.add(clicks)
		if blocks.advance(t, sums); step%3 == 0 {
			data, err := sums.Encode()
			if err != nil {
				t.Fatal(err)
			}
			sums = New(Scope{}, today, DefaultLimits())
			sums.Decode(data)
		}
		var got rollup.Sums
		if err := sums.Rollup().AddTo(&got); err != nil {
			t.Fatal(err)
		}
		gotTop, gotTotal := got.Lists.Top(click.Destination, 2*rollup.MaxValues)
		if wantTop, wantTotal := want.Top(click.Destination, rollup.MaxValues); !slices.Equal(gotTop, wantTop) || gotTotal != wantTotal {
			t.Fatalf("step %d: got %v of %d, want %v of %d", step, gotTop, gotTotal, wantTop, wantTotal)
		}
	}
}

func TestOnlyNewBlocksAreRead(t *testing.T) {
	t.Parallel()
	for _, scope := range []Scope{{}, {ByLink: true}, {Link: 1}, {OneDomain: true}} {
		blocks, sums := &stock{}, New(scope, today, DefaultLimits())
		for i := range 20 {
			blocks.add([]click.Click{{Link: 1, At: today.Start.Start(), Visitor: uint64(i % 7)}})
			blocks.advance(t, sums)
			blocks.advance(t, sums)
		}
		if got := sums.quarters[0]; blocks.read != 20 || got != (click.Totals{Clicks: 20, Visitors: 7}) {
			t.Errorf("%+v: read %d blocks of 20, and counted %+v", scope, blocks.read, got)
		}
	}
}

func TestTheCacheDropsWhatIsOldOrTooMuch(t *testing.T) {
	t.Parallel()
	var cache Cache
	now := time.Unix(0, 0)
	use := func(id link.ID) (found bool) {
		now = now.Add(time.Second)
		e, release, err := cache.Acquire(t.Context(), Scope{Link: id}, now)
		if err != nil {
			t.Fatal(err)
		}
		defer release()
		found = e.Take(today.ID) != nil
		sums := New(e.Scope, today, DefaultLimits())
		sums.visitors.first.reserve(maxBytes / 30) // two fit, and three do not
		e.Put(sums)
		return found
	}
	if got := []bool{use(1), use(2), use(1), use(3), use(1), use(2)}; !slices.Equal(got, []bool{false, false, true, false, true, false}) {
		t.Errorf("found %v", got)
	}
	if cache.DropIdle(now.Add(maxIdle)); len(cache.entries) != 1 || cache.bytes > maxBytes/2 {
		t.Errorf("%d entries of %d bytes are left", len(cache.entries), cache.bytes)
	}
}

func TestAnEntryHasOneHolderAtATime(t *testing.T) {
	t.Parallel()
	var cache Cache
	var wg sync.WaitGroup
	hold := func() int64 {
		e, release, err := cache.Acquire(t.Context(), Scope{}, time.Time{})
		if err != nil {
			t.Error(err)
			return 0
		}
		defer release()
		sums := cmp.Or(e.Take(today.ID), New(e.Scope, today, DefaultLimits()))
		runtime.Gosched()
		sums.Version++
		e.Put(sums)
		return sums.Version
	}
	for range 100 {
		wg.Go(func() { hold() })
	}
	wg.Wait()
	if got := hold(); got != 101 {
		t.Errorf("the sums were advanced %d times of 101", got)
	}
}
