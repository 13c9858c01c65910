package block

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"pith/internal/link"
)

// With these, about one in 150 of the links that a block lacks passes its filter. The number of probes and the hash
// are part of the stored format.
const filterBitsPerLink, filterProbes = 12, 4

// LinkFilter is a Bloom filter of a block's links. When clicks are spread over many links, a block lacks most of the
// links in its range, and the filter is far quicker to read than the block.
type LinkFilter []byte

func newLinkFilter(links []link.ID) LinkFilter {
	f := make(LinkFilter, max(8, len(links)*filterBitsPerLink/8))
	for _, id := range links {
		for _, bit := range f.positions(id) {
			f[bit/8] |= 1 << (bit % 8)
		}
	}
	return f
}

// MayHaveAny returns false only if the block has none of the links. An empty filter is damaged, and rules nothing out.
func (f LinkFilter) MayHaveAny(links []link.ID) bool {
	return len(f) == 0 || slices.ContainsFunc(links, f.mayHave)
}

func (f LinkFilter) mayHave(id link.ID) bool {
	for _, bit := range f.positions(id) {
		if f[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

// positions returns a link's bits. Each is the hash scaled to the filter's size, and the remainder is the next hash.
func (f LinkFilter) positions(id link.ID) (positions [filterProbes]uint64) {
	var key [8]byte
	binary.LittleEndian.PutUint64(key[:], uint64(id))
	hash := xxhash.Sum64(key[:])
	for i := range positions {
		positions[i], hash = bits.Mul64(hash, uint64(8*len(f)))
	}
	return positions
}
