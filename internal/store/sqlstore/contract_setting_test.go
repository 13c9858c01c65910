package sqlstore_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
)

func testSwapSetting(t *testing.T, db *database) {
	one, two := db.open(t), db.open(t)
	for round := range 2 { // first with no row, and then with one
		old, err := one.Setting(t.Context(), "lease")
		check(t, err)
		var winners atomic.Int32
		var wg sync.WaitGroup
		for i := range 6 {
			wg.Go(func() {
				s := one
				if i%2 == 0 {
					s = two
				}
				if swapped, err := s.SwapSetting(t.Context(), "lease", old, fmt.Sprint(round, "/", i)); check(t, err) && swapped {
					winners.Add(1)
				}
			})
		}
		wg.Wait()
		same(t, "winners", winners.Load(), 1)
	}
}
