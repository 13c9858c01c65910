package click

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
	"sync"
)

// sums adds up the items of many roll-ups. A month of a busy link has tens of thousands, and a map
// of strings would spend most of the report's time on allocating and rehashing them.
type sums struct {
	seed   maphash.Seed
	slots  []int32 // 1 + an index into values, or 0; the length is a power of two
	values []sum
	text   []byte
}

type sum struct {
	hash        uint64
	n           int64
	offset, end int32 // in text
	list        List
}

var sumsPool = sync.Pool{New: func() any { return &sums{seed: maphash.MakeSeed(), slots: make([]int32, 1<<14)} }}

func (s *sums) release() {
	clear(s.slots)
	s.values, s.text = s.values[:0], s.text[:0]
	sumsPool.Put(s)
}

func (s *sums) valueOf(v *sum) []byte { return s.text[v.offset:v.end] }

func (s *sums) add(list List, value []byte, n int64) {
	hash, mask := maphash.Bytes(s.seed, value)+uint64(list), uint64(len(s.slots)-1)
	i := hash & mask
	for ; s.slots[i] != 0; i = (i + 1) & mask {
		// With equal text, equal hashes mean the same list.
		if v := &s.values[s.slots[i]-1]; v.hash == hash && string(s.valueOf(v)) == string(value) {
			v.n += n
			return
		}
	}
	s.values = append(s.values, sum{hash, n, int32(len(s.text)), int32(len(s.text) + len(value)), list})
	s.text, s.slots[i] = append(s.text, value...), int32(len(s.values))
	if 2*len(s.values) > len(s.slots) {
		s.grow()
	}
}

func (s *sums) grow() {
	s.slots = make([]int32, 2*len(s.slots))
	mask := uint64(len(s.slots) - 1)
	for index, v := range s.values {
		i := v.hash & mask
		for s.slots[i] != 0 {
			i = (i + 1) & mask
		}
		s.slots[i] = int32(index + 1)
	}
}

// Share is one value's count in a list.
type Share struct {
	Value  string
	Clicks int64
}

// top is a list's largest values, largest first, and the sum of all its values.
type top struct {
	shares []Share
	total  int64
}

// tops returns up to limit values of each list. Other is never among them.
func (s *sums) tops(limit int) (tops [lists]top) {
	order := func(a, b *sum) int {
		if a.n != b.n {
			return cmp.Compare(b.n, a.n)
		}
		return bytes.Compare(s.valueOf(a), s.valueOf(b))
	}
	var best [lists][]*sum
	for i := range s.values {
		v := &s.values[i]
		tops[v.list].total += v.n
		kept := best[v.list]
		if len(kept) == limit && order(v, kept[limit-1]) > 0 || string(s.valueOf(v)) == Other {
			continue
		}
		at, _ := slices.BinarySearchFunc(kept, v, order)
		best[v.list] = slices.Insert(kept[:min(len(kept), limit-1)], at, v)
	}
	for list, kept := range best {
		for _, v := range kept {
			tops[list].shares = append(tops[list].shares, Share{string(s.valueOf(v)), v.n})
		}
	}
	return tops
}

// Top returns a list's largest values, followed by the rest summed as Other. If blank is not empty,
// clicks with no value are listed under that name, so the list adds up to the report's clicks.
func (r *Report) Top(list List, blank string) []Share {
	shares, rest := slices.Clone(r.tops[list].shares), r.tops[list].total
	if none := (Share{blank, r.Clicks - rest}); blank != "" && none.Clicks > 0 {
		shares, rest = append(shares, none), r.Clicks
		slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Value, b.Value)) })
		shares = shares[:min(len(shares), r.limit)]
	}
	for _, s := range shares {
		rest -= s.Clicks
	}
	if rest > 0 {
		shares = append(shares, Share{Other, rest})
	}
	return shares
}
