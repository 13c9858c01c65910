package cli

import "testing"

func TestOnlyASmallAndBusyHeapGetsMoreRoom(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		live, allocated uint64
		want            int
	}{
		{5 * mib, mib, 50},
		{0, 100 * mib, 400},
		{5 * mib, 100 * mib, 300},
		{16 * mib, 100 * mib, 100},
		{1024 * mib, 100 * mib, 50},
	} {
		if got := growth(c.live, c.allocated); got != c.want {
			t.Errorf("%d bytes live and %d allocated: %d%%, want %d%%", c.live, c.allocated, got, c.want)
		}
	}
}
