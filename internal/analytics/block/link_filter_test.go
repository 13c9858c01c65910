package block

import (
	"encoding/hex"
	"slices"
	"testing"

	"pith/internal/analytics/click"
	"pith/internal/link"
)

func TestAFilterPassesItsBlocksLinksAndFewOthers(t *testing.T) {
	const step = 11
	for _, n := range []int{1, 40, 2*MaxVisits + 1} {
		visits := make([]*click.Visit, n)
		for i := range visits {
			visits[i] = &click.Visit{Click: click.Click{Link: link.ID(step * (i + 1)), At: midnight}}
		}
		passed := 0
		for _, b := range blocksOf(visits) {
			for id := b.FirstLink; id <= b.LastLink; id++ {
				if may := b.LinkFilter.MayHaveAny([]link.ID{id}); id%step == 0 && !may {
					t.Fatalf("of %d links, %d is ruled out", n, id)
				} else if id%step != 0 && may {
					passed++
				}
			}
		}
		if others := (step - 1) * n; passed > others/50 {
			t.Errorf("beside %d links, %d of %d others pass", n, passed, others)
		}
	}
}

// A filter that was read by other rules than it was written by would hide visits.
func TestTheFiltersBitsAreFixed(t *testing.T) {
	if got, want := hex.EncodeToString(newLinkFilter([]link.ID{1, 2, 3, 1000, 1001, 1 << 20, 1 << 40, 1 << 62})), "5aa0160000100c1846293015"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBetweenIncludesBothEnds(t *testing.T) {
	links := Links{2, 4, 6, 8}
	for ends, want := range map[[2]link.ID][]link.ID{{4, 6}: {4, 6}, {3, 7}: {4, 6}, {0, 9}: links, {8, 8}: {8}, {5, 5}: {}, {9, 10}: {}, {6, 2}: {}} {
		if got := links.Between(ends[0], ends[1]); !slices.Equal(got, want) {
			t.Errorf("between %v: got %v, want %v", ends, got, want)
		}
	}
}
