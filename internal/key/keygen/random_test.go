package keygen

import (
	"math"
	"slices"
	"testing"
)

func TestEveryDigitHasTheSameNumberOfRandomWords(t *testing.T) {
	for _, base := range []uint32{2, 3, 36, 56, 62, 64, 1000} {
		words := slices.Repeat([]uint64{math.MaxUint32/uint64(base) + 1}, int(base))
		for d := math.MaxUint32%base + 1; d < base; d++ {
			words[d]-- // the last round of words stops short of these digits
		}
		for word := range 2 * base {
			if d, ok := unbiased(word, base); !ok {
				words[d]--
			}
		}
		if slices.Min(words) != slices.Max(words) {
			t.Errorf("base %d: %v", base, words)
		}
	}
}

func TestRandomLengthFollowsTheDensity(t *testing.T) {
	g := generator(t, space("0123456789", 5, 7))
	length := func(r Request) int { return len(mustPropose(t, g, r, 1)[0]) }
	var got []int
	g.SetCounts([]int64{5: 10})
	got = append(got, length(Request{}))
	g.Added(5)
	g.Added(-1)
	g.Added(500)
	got = append(got, length(Request{}))
	g.SetCounts([]int64{5: 1e5, 6: 1e6, 7: 1e7})
	got = append(got, length(Request{}), length(Request{Length: 5}))
	g.SetCounts(nil)
	got = append(got, length(Request{}))
	wantEqual(t, got, 5, 6, 7, 5, 5)
}

func TestCollisionsLengthenARandomKeyUntilTheSpaceIsSpent(t *testing.T) {
	g := generator(t, space("base62", 4, 6))
	tally := func(r Request) []int {
		byLength := make([]int, 7)
		for _, key := range exhaust(t, g, r) {
			byLength[len(key)]++
		}
		return byLength[4:]
	}
	wantEqual(t, tally(Request{}), 4, 4, 64)
	wantEqual(t, tally(Request{Length: 4}), 64, 0, 0)
}

func TestRandomLeavesALengthWithNoLegalKey(t *testing.T) {
	g := generator(t, space(".-", 1, 2))
	wantEqual(t, exhaust(t, g, Request{Length: 1}))
	if key := mustPropose(t, g, Request{}, 1)[0]; len(key) != 2 {
		t.Errorf("got %q", key)
	}
}
