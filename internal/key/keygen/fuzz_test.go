package keygen

import (
	"strings"
	"testing"
)

func FuzzOptionsAreRefusedOrGiveKeysThatLeadBackToTheirIDs(f *testing.F) {
	f.Add("base62", "", "")
	f.Add("01", "1, 4,5", "1/2")
	f.Add("абвгд", "7", " 999999 / 1000000")
	f.Add("base58", "0,0", "2/2")
	f.Add("a\xff/", "1,,2", "/")
	f.Fuzz(func(t *testing.T, alphabet, salt, stride string) {
		o := defaults()
		o.Alphabet, o.CounterSalt, o.CounterStride, o.CounterOrder = alphabet, salt, stride, "plain"
		g, err := New(o, newLeaser())
		if err != nil {
			if !strings.HasPrefix(err.Error(), "--") {
				t.Fatalf("the error names no flag: %v", err)
			}
			return
		}
		defer g.Close()
		keys, _ := propose(g, counted(0), 3) // a wide stride may spend a small alphabet
		last := int64(-1)
		for _, key := range keys {
			_, id, ok := g.Locate(key)
			if !ok || id <= last || id%g.stride.step != g.stride.remainder {
				t.Fatalf("%q gives ID %d (%t), after %d", key, id, ok, last)
			}
			last = id
		}
	})
}
