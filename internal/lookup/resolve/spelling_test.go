package resolve_test

import (
	"fmt"
	"testing"

	"pith/internal/link"
)

func TestSecondKeyThatFitsMakesAPathAmbiguousAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.create("Early", "early")
	nodes := []*node{r.start(), r.start(noFilter)}
	expect := func(path, want string) {
		t.Helper()
		for _, n := range nodes {
			n.expect(path, want)
		}
	}
	expect("EARLY", "early")
	expect("summersale", unknown)
	r.create("SummerSale", "first")
	expect("summersale", "first")
	expect("%09summersale", unknown) // the address of the list that is now cached
	r.edit("SummerSale", "edited")
	expect("summersale", "edited")
	r.create("SUMMERSALE", "second")
	expect("summersale", unknown)
	expect("SummerSale", "edited")
	expect("SUMMERSALE", "second")

	r.change("SUMMERSALE", func(l *link.Link) { l.DeletedAt = r.now() })
	expect("summersale", unknown)
	for _, n := range nodes {
		n.sync()
	}
	expect("SUMMERSALE", gone)
}

func TestLooseMatchingKeepsUnknownKeysFromTheDatabase(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.createMany("Sale", 100)
	filtered, unfiltered := r.start(), r.start(noFilter)
	flood := func(n *node) func() {
		return func() {
			for i := range 50 {
				n.expect(fmt.Sprint("NoSale", i, "&a=b"), unknown)
				n.expect("sale7", "many")
			}
		}
	}
	// The list of spellings, and the key in it.
	if got := filtered.lookups(flood(filtered)); got != 2 {
		t.Errorf("%d queries with the filter, want 2", got)
	}
	flood(unfiltered)()
	if got := unfiltered.lookups(flood(unfiltered)); got != 0 {
		t.Errorf("%d queries for keys that had been looked up before", got)
	}
}
