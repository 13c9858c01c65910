package keygen

import (
	"math"
	"testing"
)

func lengths(s Space) (list []int) {
	for _, row := range s.Rows {
		list = append(list, row.Length)
	}
	return list
}

func TestSpaceShowsUsedLengthsAndThoseNearTheStart(t *testing.T) {
	s := generator(t).Space([]int64{1: 100, 5: 10_000_000, 20: 1})
	wantEqual(t, lengths(s), 1, 5, 6, 7, 8, 9, 20)
	wantEqual(t, []int{s.AlphabetSize, s.Recommended}, 62, 7)
	capacity := readCases(t).Random[0].Capacity
	five, fill := s.Rows[1], 1e7/float64(capacity)
	wantEqual(t, []int64{five.Capacity.Int64(), five.Keys}, capacity, 10_000_000)
	wantEqual(t, []float64{s.Rows[0].Fill, five.Fill}, 1, fill)
}

func TestRecommendedLengthIsTheShortestWithinTheDensity(t *testing.T) {
	g := generator(t, space("0123456789", 7, 16))
	for links, want := range map[int64]int{0: 1, 1: 4, 1000: 7, 1001: 8, math.MaxInt64: 23} {
		if got := g.SpaceFor(links).Recommended; got != want {
			t.Errorf("%d links: got %d, want %d", links, got, want)
		}
	}
	wantEqual(t, lengths(g.SpaceFor(1e6)), 5, 6, 7, 8, 9, 10, 11, 12)
}
