package resolve

import "hash/maphash"

// versionsPerGeneration limits minVersions to a few megabytes.
const versionsPerGeneration = 1 << 16

// minVersions remembers the newest announced version of each recently changed key, cached or not. A
// sharded database can show a change in the feed just before it shows the row, and a row read in
// that window must not be cached.
type minVersions struct {
	seed         maphash.Seed
	newer, older map[uint64]int64
	// rotations counts the generations. A version is forgotten at the second rotation after it was
	// raised.
	rotations uint64
}

func newMinVersions() *minVersions {
	return &minVersions{seed: maphash.MakeSeed(), newer: map[uint64]int64{}}
}

func (f *minVersions) of(key string) int64 {
	h := maphash.String(f.seed, key)
	return max(f.newer[h], f.older[h])
}

func (f *minVersions) raise(key string, version int64) int64 {
	version = max(version, f.of(key))
	if len(f.newer) >= versionsPerGeneration {
		f.newer, f.older = map[uint64]int64{}, f.newer
		f.rotations++
	}
	f.newer[maphash.String(f.seed, key)] = version
	return version
}
