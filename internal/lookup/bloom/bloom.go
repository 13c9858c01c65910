// Package bloom is a Bloom filter that is safe for concurrent use without locks.
// All the bits of a key lie in one cache line, so a look-up costs one memory access.
package bloom

import (
	"hash/maphash"
	"math"
	"math/bits"
	"sync/atomic"
)

const (
	blockBytes = 64
	blockBits  = 8 * blockBytes
	probeWidth = 9 // bits of hash that pick one of blockBits

	// keysPerBlock gives 10.2 bits per key and a false positive rate just under 1%. A classic
	// filter needs 9.6 bits; the extra bits make up for blocks that fill unevenly.
	keysPerBlock = 50
	// maxProbes is the optimal number of probes at keysPerBlock.
	maxProbes = 7
)

type block [blockBytes / 8]atomic.Uint64

// A Filter is a set of keys with false positives but no false negatives: once Add has returned,
// MayContain is true for that key in every goroutine.
type Filter struct {
	blocks   []block
	seed     maphash.Seed
	probes   int
	capacity int64

	_       [blockBytes]byte // keeps the counters off the cache line that look-ups read
	count   atomic.Int64
	setBits atomic.Int64
}

// New returns an empty filter sized for about 1% false positives at capacity keys. Its size is
// capped at maxBytes, at the cost of more false positives. The minimum size is 64 bytes, and the
// minimum capacity is 1.
func New(capacity, maxBytes int64) *Filter {
	capacity = max(capacity, 1)
	blocks := max(min((capacity-1)/keysPerBlock+1, maxBytes/blockBytes), 1)
	bitsPerKey := float64(blocks) * blockBits / float64(capacity)
	return &Filter{
		blocks:   make([]block, blocks),
		seed:     maphash.MakeSeed(),
		probes:   min(max(int(math.Round(bitsPerKey*math.Ln2)), 1), maxProbes),
		capacity: capacity,
	}
}

// Add puts key in the filter. Adding beyond the capacity raises the false positive rate.
func (f *Filter) Add(key string) {
	b, positions := f.locate(key)
	var newBits int64
	for range f.probes {
		word, mask := b.bit(positions)
		// Load first: writing a bit that is already set would invalidate other cores' caches.
		if word.Load()&mask == 0 && word.Or(mask)&mask == 0 {
			newBits++
		}
		positions >>= probeWidth
	}
	if newBits > 0 {
		f.count.Add(1)
		f.setBits.Add(newBits)
	}
}

// MayContain returns false only if key has never been added.
func (f *Filter) MayContain(key string) bool {
	b, positions := f.locate(key)
	for range f.probes {
		if word, mask := b.bit(positions); word.Load()&mask == 0 {
			return false
		}
		positions >>= probeWidth
	}
	return true
}

// Count returns the number of calls to Add that set a new bit. That is close to the number
// of distinct keys while the false positive rate is low, and falls behind as it rises.
func (f *Filter) Count() int64 { return f.count.Load() }

// Capacity returns the number of keys that the filter was made for.
func (f *Filter) Capacity() int64 { return f.capacity }

// Bytes returns the size of the bit array.
func (f *Filter) Bytes() int64 { return int64(len(f.blocks)) * blockBytes }

// FalsePositiveRate estimates, in constant time, the chance that MayContain is true for a key
// that was never added. It works from the share of bits set rather than from Count, so it
// stays right however full the filter is.
func (f *Filter) FalsePositiveRate() float64 {
	unset := 1 - float64(f.setBits.Load())/float64(8*f.Bytes())

	// One key leaves a given bit of its block unset with chance q, and the number of keys in a
	// block is Poisson, so i given bits are all unset with chance unset^((1-q^i)/(1-q)).
	// Inclusion and exclusion turn that into the chance that all the probes find a set bit.
	q := math.Pow(1-1.0/blockBits, float64(f.probes))
	rate, coefficient := 0.0, 1.0
	for i := range f.probes + 1 {
		rate += coefficient * math.Pow(unset, (1-math.Pow(q, float64(i)))/(1-q))
		coefficient *= -float64(f.probes-i) / float64(i+1)
	}
	return min(max(rate, 0), 1)
}

// locate returns the block of key, and its positions there packed probeWidth bits each.
func (f *Filter) locate(key string) (*block, uint64) {
	hash := maphash.String(f.seed, key)
	index, _ := bits.Mul64(hash, uint64(len(f.blocks)))
	// Keys in one block share the top bits of their hash, so the hash is mixed again before reuse.
	high, low := bits.Mul64(hash, 0x9E3779B97F4A7C15)
	return &f.blocks[index], high ^ low
}

// bit returns the word and mask for the position in the lowest bits of positions.
func (b *block) bit(positions uint64) (*atomic.Uint64, uint64) {
	position := positions % blockBits
	return &b[position/64], 1 << (position % 64)
}
