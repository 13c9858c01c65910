package keygen

import (
	"math/big"

	"pith/internal/key/keytext"
)

// spaceMargin is how many lengths a Space shows on each side of the one of interest.
const spaceMargin = 2

// Space describes how full the key space is.
type Space struct {
	AlphabetSize int
	Rows         []SpaceRow // by ascending length
	// Recommended is the shortest length at which all the links together keep the chance of a
	// collision within Options.MaxDensity, or the greatest length of a key if none does.
	Recommended int
}

// SpaceRow describes the keys of one length. Fill is also the chance that a new random key is
// taken, and that one guess hits a key.
type SpaceRow struct {
	Length   int
	Capacity *big.Int
	Keys     int64
	Fill     float64 // at most 1, though custom keys outside the alphabet may outnumber Capacity
}

// SetCounts replaces the known numbers of stored keys, which set the length of random keys.
// The index is the length.
func (g *Generator) SetCounts(keysByLength []int64) {
	for length := range g.stored {
		g.stored[length].Store(countAt(keysByLength, length))
	}
}

// Added counts one more stored key. It takes no lock.
func (g *Generator) Added(length int) {
	if length > 0 && length < len(g.stored) {
		g.stored[length].Add(1)
	}
}

// Space describes a store: the lengths that hold keys, and those around the starting length.
func (g *Generator) Space(keysByLength []int64) Space {
	space := Space{AlphabetSize: g.alphabet.size()}
	var total int64
	for length := 1; length <= keytext.MaxLength; length++ {
		keys := countAt(keysByLength, length)
		total += keys
		if keys > 0 || near(length, g.length) {
			space.Rows = append(space.Rows, g.row(keys, length))
		}
	}
	// Never recommend less than the starting length: a store grows, and shorter keys are easier to
	// guess.
	space.Recommended = max(g.recommend(total), g.length)
	return space
}

// SpaceFor describes the lengths around the recommended one and around the starting one, as if
// each held that many links.
func (g *Generator) SpaceFor(links int64) Space {
	links = max(links, 0)
	space := Space{AlphabetSize: g.alphabet.size(), Recommended: g.recommend(links)}
	for length := 1; length <= keytext.MaxLength; length++ {
		if near(length, space.Recommended) || near(length, g.length) {
			space.Rows = append(space.Rows, g.row(links, length))
		}
	}
	return space
}

func (g *Generator) row(keys int64, length int) SpaceRow {
	fill := min(float64(keys)/g.capacity[length], 1)
	return SpaceRow{Length: length, Capacity: g.alphabet.capacity(length), Keys: keys, Fill: fill}
}

func (g *Generator) recommend(links int64) int {
	length := 1
	for length < keytext.MaxLength && g.crowded(links, length) {
		length++
	}
	return length
}

func (g *Generator) crowded(keys int64, length int) bool {
	return float64(keys)/g.capacity[length] > g.maxDensity
}

func near(length, centre int) bool {
	return centre-spaceMargin <= length && length <= centre+spaceMargin
}

func countAt(keysByLength []int64, length int) int64 {
	if length >= len(keysByLength) {
		return 0
	}
	return max(keysByLength[length], 0)
}
