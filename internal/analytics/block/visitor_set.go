package block

import (
	"math"
	"slices"
	"sync"

	"pith/internal/base/yield"
)

const (
	firstSlots = 1 << 8
	// defaultMaxSlots bounds a visitorSet to 16 MiB.
	defaultMaxSlots = 1 << 20
	// spread is odd, so multiplying by it mixes a key's bits and keeps different keys different.
	spread = 0x9e3779b97f4a7c15
)

// visitorSet finds the first quarter in which each visitor of each group came. It takes only the keys from
// low to high, and narrows that range when it is full.
type visitorSet struct {
	slots     []slot // a hash table; the length is a power of two
	maxSlots  int
	used      int
	low, high uint64
	task      *yield.Task
}

type slot struct {
	key     uint64
	group   uint32
	quarter uint32 // from 1; 0 marks a free slot
}

var visitorSets = sync.Pool{New: func() any { return &visitorSet{slots: make([]slot, firstSlots)} }}

func newVisitorSet(maxSlots int) *visitorSet {
	s := visitorSets.Get().(*visitorSet)
	s.low, s.high, s.maxSlots = 0, math.MaxUint64, maxSlots
	return s
}

func (s *visitorSet) release() {
	if s.task = nil; s.used == 0 {
		visitorSets.Put(s)
	}
}

func (s *visitorSet) add(visitor uint64, group, quarter int, task *yield.Task) {
	// Small numbers stand for visitors too, so the group must not simply be added.
	key := (visitor*spread ^ uint64(group)*0xc2b2ae3d27d4eb4f) * spread
	if key < s.low || key > s.high {
		return
	}
	if s.put(slot{key, uint32(group), uint32(quarter) + 1}); 4*s.used > 3*len(s.slots) {
		s.task = task
		s.makeRoom()
	}
}

func (s *visitorSet) put(entry slot) {
	mask := uint64(len(s.slots) - 1)
	for i := (entry.key ^ entry.key>>32) & mask; ; i = (i + 1) & mask {
		switch at := &s.slots[i]; {
		case at.quarter == 0:
			*at = entry
			s.used++
			return
		case at.key == entry.key:
			at.quarter = min(at.quarter, entry.quarter)
			return
		}
	}
}

// makeRoom grows the table, or else gives up half of its range.
func (s *visitorSet) makeRoom() {
	old := s.slots
	if len(old) < s.maxSlots {
		s.slots = make([]slot, min(4*len(old), s.maxSlots))
	} else {
		s.high = s.low + (s.high-s.low)/2
	}
	// Going round from a free slot lets each entry be put back into the same table.
	free := slices.Index(old, slot{})
	for i := range old {
		at := &old[(free+i)&(len(old)-1)]
		if entry := *at; entry.quarter != 0 {
			if *at, s.used = (slot{}), s.used-1; entry.key <= s.high {
				s.put(entry)
			}
		}
		if i%(8*yieldRows) == 0 {
			s.task.Yield()
		}
	}
	if 4*s.used > 3*len(s.slots) {
		s.makeRoom()
	}
}

// drain passes on each visitor and empties the set. It reports whether there are keys beyond its range, and
// then moves on to those.
func (s *visitorSet) drain(visit func(group, quarter int)) (more bool) {
	for i, entry := range s.slots {
		if entry.quarter != 0 {
			visit(int(entry.group), int(entry.quarter)-1)
		}
		if i%(8*yieldRows) == 0 {
			s.task.Yield()
		}
	}
	if len(s.slots) > 16*s.used+firstSlots { // a run of small days should not pay for one large day
		s.slots = make([]slot, firstSlots)
	} else {
		clear(s.slots)
	}
	if s.used = 0; s.high == math.MaxUint64 {
		return false
	}
	width := min(s.high-s.low, math.MaxUint64-s.high-1)
	s.low, s.high = s.high+1, s.high+1+width
	return true
}
