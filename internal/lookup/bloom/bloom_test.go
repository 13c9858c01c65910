package bloom

import (
	"math"
	"strconv"
	"sync"
	"testing"
)

const plenty = 1 << 30

func member(i int) string { return "key" + strconv.Itoa(i) }

func fill(f *Filter, keys int) *Filter {
	for i := range keys {
		f.Add(member(i))
	}
	return f
}

func measureRate(f *Filter) float64 {
	const trials = 500_000
	hits := 0
	for i := range trials {
		if f.MayContain(member(-1 - i)) {
			hits++
		}
	}
	return float64(hits) / trials
}

// Seeds are random, so every bound here leaves room for many standard deviations.
func TestRateIsAsSizedAndAsEstimated(t *testing.T) {
	const capacity = 100_000
	tests := []struct {
		name      string
		maxBytes  int64
		keys      int
		low, high float64
	}{
		{"empty", plenty, 0, 0, 0},
		{"at capacity", plenty, capacity, 0.007, 0.01},
		{"twice overfull", plenty, 2 * capacity, 0.11, 0.15},
		{"five times overfull", plenty, 5 * capacity, 0.75, 0.82},
		{"capped at 4 bits a key", capacity / 2, capacity, 0.14, 0.16},
		{"capped at 1 bit a key", capacity / 8, capacity, 0.61, 0.65},
		{"saturated", blockBytes, capacity, 1, 1},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := fill(New(capacity, tt.maxBytes), tt.keys)
			for i := range tt.keys {
				if !f.MayContain(member(i)) {
					t.Fatalf("%s was lost", member(i))
				}
			}
			measured, estimated := measureRate(f), f.FalsePositiveRate()
			t.Logf("measured %.5f, estimated %.5f", measured, estimated)
			if measured < tt.low || measured > tt.high {
				t.Errorf("rate is %.5f, want %v to %v", measured, tt.low, tt.high)
			}
			if !(math.Abs(estimated-measured) <= 0.15*measured) {
				t.Errorf("estimated %.5f, but measured %.5f", estimated, measured)
			}
		})
	}
}

func TestSizeFollowsCapacityUpToTheCap(t *testing.T) {
	for _, tt := range []struct{ capacity, maxBytes, want int64 }{
		{1_000_000, plenty, 1_280_000},
		{1_000_000, 1000, 960},
		{math.MaxInt64, 4096, 4096},
		{0, plenty, 64},
		{1000, 0, 64},
	} {
		f := New(tt.capacity, tt.maxBytes)
		if f.Bytes() != tt.want || f.Capacity() != max(tt.capacity, 1) {
			t.Errorf("New(%d, %d) has %d bytes for %d keys, want %d bytes",
				tt.capacity, tt.maxBytes, f.Bytes(), f.Capacity(), tt.want)
		}
	}
}

func TestAddingAKeyAgainDoesNotCount(t *testing.T) {
	f := fill(New(10_000, plenty), 10_000)
	first := f.Count()
	if again := fill(f, 10_000).Count(); first < 9900 || first > 10_000 || again != first {
		t.Errorf("counted %d, then %d", first, again)
	}
}

func TestConcurrentAddsLoseNothing(t *testing.T) {
	const writers, each = 8, 5000
	f := New(writers*each, plenty)
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := w * each; i < (w+1)*each; i++ {
				f.Add(member(i))
				if !f.MayContain(member(i)) || f.FalsePositiveRate() > 0.02 {
					t.Errorf("after adding %s: rate %v, or the key is missing", member(i), f.FalsePositiveRate())
					return
				}
			}
		})
	}
	wg.Wait()
	for i := range writers * each {
		if !f.MayContain(member(i)) {
			t.Fatalf("%s was lost", member(i))
		}
	}
}

func TestAddAndLookUpDoNotAllocate(t *testing.T) {
	f := New(100, plenty)
	if allocs := testing.AllocsPerRun(100, func() { f.Add("a"); f.MayContain("b") }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func BenchmarkFilter(b *testing.B) {
	keys := make([]string, 1<<20)
	for i := range keys {
		keys[i] = member(i)
	}
	f := New(10_000_000, plenty)
	b.Run("Add", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			f.Add(keys[i%len(keys)])
		}
	})
	b.Run("MayContain", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			f.MayContain(keys[i%len(keys)])
		}
	})
}
