package limitstore

import (
	"maps"
	"sync"
	"time"

	"pith/internal/link"
)

const (
	// maxUnsaved bounds the counts in memory. Beyond it attempts fail, since forgetting a count would allow
	// more guesses.
	maxUnsaved = 100_000
	// unsavedLife is longer than any allowance lasts.
	unsavedLife = time.Hour
)

// unsavedAllowances are the changes to allowances that a full disk kept out of the database.
type unsavedAllowances struct {
	mu     sync.Mutex
	counts map[link.ClaimHash]unsavedCount
}

type unsavedCount struct {
	used      int64
	changedAt time.Time
}

func (u *unsavedAllowances) of(hash link.ClaimHash) int64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.counts[hash].used
}

// add moves each count by n. It reports false, and changes none, if there is no room to raise them.
func (u *unsavedAllowances) add(allowances []link.Allowance, n int64, now time.Time) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.counts == nil {
		u.counts = map[link.ClaimHash]unsavedCount{}
	}
	if n > 0 && len(u.counts) >= maxUnsaved {
		maps.DeleteFunc(u.counts, func(_ link.ClaimHash, c unsavedCount) bool { return now.Sub(c.changedAt) > unsavedLife })
		if len(u.counts) >= maxUnsaved {
			return false
		}
	}
	for _, a := range allowances {
		u.set(a.Hash, unsavedCount{u.counts[a.Hash].used + n, now})
	}
	return true
}

// takeBack lowers each count by one if all of them are above zero, and reports whether it did.
func (u *unsavedAllowances) takeBack(allowances []link.Allowance) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, a := range allowances {
		if u.counts[a.Hash].used <= 0 {
			return false
		}
	}
	for _, a := range allowances {
		c := u.counts[a.Hash]
		c.used--
		u.set(a.Hash, c)
	}
	return true
}

func (u *unsavedAllowances) set(hash link.ClaimHash, c unsavedCount) {
	if u.counts[hash] = c; c.used == 0 {
		delete(u.counts, hash)
	}
}
