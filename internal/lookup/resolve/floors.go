package resolve

import "hash/maphash"

// floorsPerGeneration bounds the memory of recent changes to a few megabytes.
const floorsPerGeneration = 1 << 16

// floors remembers the versions announced last, cached or not. A sharded database can show a
// change in the feed a moment before it shows the row, and a load in that moment must not be kept.
type floors struct {
	seed         maphash.Seed
	newer, older map[uint64]int64
	// turns counts the generations. What was raised is remembered until the second turn after.
	turns uint64
}

func newFloors() *floors { return &floors{seed: maphash.MakeSeed(), newer: map[uint64]int64{}} }

func (f *floors) of(key string) int64 {
	h := maphash.String(f.seed, key)
	return max(f.newer[h], f.older[h])
}

func (f *floors) raise(key string, version int64) int64 {
	version = max(version, f.of(key))
	if len(f.newer) >= floorsPerGeneration {
		f.newer, f.older = map[uint64]int64{}, f.newer
		f.turns++
	}
	f.newer[maphash.String(f.seed, key)] = version
	return version
}
