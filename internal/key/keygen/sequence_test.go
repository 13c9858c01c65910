package keygen

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func wantIDs(t *testing.T, s *Sequence, first, last int64) {
	t.Helper()
	for want := first; want <= last; want++ {
		if id, err := s.Next(t.Context()); id != want || err != nil {
			t.Fatalf("got %d, %v, want %d", id, err, want)
		}
	}
}

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestTakingOneIDLeasesOne(t *testing.T) {
	leaser := newLeaser()
	for id := range int64(3) {
		s := NewSequence(leaser, "links", 0)
		wantIDs(t, s, id, id)
		s.Close()
	}
	wantEqual(t, leaser.leased(), 1, 1, 1)
}

func TestLoneCallerGetsConsecutiveIDsFromDoublingBlocks(t *testing.T) {
	leaser := newLeaser()
	s := NewSequence(leaser, "links", 1)
	wantIDs(t, s, 1, 5000)
	s.Close()
	wantEqual(t, leaser.leased(), 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 2048)
}

func TestNextBlockIsLeasedBeforeThisOneRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		leaser := newLeaser()
		s := NewSequence(leaser, "links", 1)
		defer s.Close()
		wantIDs(t, s, 1, 12) // of the block from 8 to 15
		synctest.Wait()
		leaser.before = hang
		wantIDs(t, s, 13, 31)
	})
}

func TestFailedLeaseIsReturnedAndThenRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errDown := errors.New("database is down")
		var down atomic.Bool
		leaser := newLeaser()
		leaser.before = func(context.Context) error {
			if down.Load() {
				return errDown
			}
			return nil
		}
		s := NewSequence(leaser, "links", 1)
		defer s.Close()
		down.Store(true)
		if _, err := s.Next(t.Context()); !errors.Is(err, errDown) {
			t.Fatal(err)
		}
		down.Store(false)
		wantIDs(t, s, 1, 2)

		// A prefetch that failed earlier must not fail a later call.
		down.Store(true)
		wantIDs(t, s, 3, 3)
		synctest.Wait()
		down.Store(false)
		wantIDs(t, s, 4, 9)
	})
}

func TestHungLeaseEndsWithTheCallerTheTimeoutOrClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSequence(&memoryLeaser{before: hang}, "links", 1)
		start := func(ctx context.Context) <-chan error {
			result := make(chan error, 1)
			go func() {
				_, err := s.Next(ctx)
				result <- err
			}()
			synctest.Wait()
			return result
		}
		ctx, cancel := context.WithCancel(t.Context())
		impatient, patient := start(ctx), start(t.Context())
		cancel()
		if err := <-impatient; !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
		if err := <-patient; !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("timed out: %v", err)
		}
		interrupted := start(t.Context())
		s.Close()
		if during, after := <-interrupted, <-start(t.Context()); !errors.Is(during, context.Canceled) || after == nil {
			t.Errorf("closed: %v, then %v", during, after)
		}
	})
}

func TestIDsHeldByOtherIssuersAreUsedBeforeTheSpaceIsSpent(t *testing.T) {
	const last = 5000
	s := newSequence(newLeaser(), "small", 1, last, stride{step: 1})
	defer s.Close()
	// Leave issuer 2 with part of a block, and the next one prefetched.
	const held = 6
	for range held {
		if _, err := s.take(t.Context(), &s.issuers[2], last, true); err != nil {
			t.Fatal(err)
		}
	}
	if ids := drain(t, s, last); len(ids) != last-held {
		t.Errorf("got %d IDs, want %d", len(ids), last-held)
	}
}

func TestConcurrentCallersGetEveryIDOnceFromSmallBlocks(t *testing.T) {
	const last = 50_000
	leaser := newLeaser()
	var wg sync.WaitGroup
	results := make([][]int64, 16)
	var processes [2]*Sequence
	for i := range processes {
		processes[i] = newSequence(leaser, "small", 1, last, stride{step: 1})
		t.Cleanup(processes[i].Close)
	}
	for i := range results {
		wg.Go(func() { results[i] = drain(t, processes[i%2], last) })
	}
	wg.Wait()
	ids := slices.Sorted(slices.Values(slices.Concat(results...)))
	if len(ids) != last || ids[0] != 1 || ids[last-1] != last || len(slices.Compact(ids)) != last {
		t.Errorf("got %d IDs, not each of 1 to %d once", len(ids), last)
	}
	if largest := slices.Max(leaser.leased()); largest > last/minBlocks {
		t.Errorf("leased a block of %d", largest)
	}
}

func drain(t *testing.T, s *Sequence, limit int64) (ids []int64) {
	for {
		id, err := s.nextUpTo(t.Context(), limit)
		if err != nil {
			if !errors.Is(err, ErrSpent) {
				t.Error(err)
			}
			return ids
		}
		ids = append(ids, id)
	}
}
