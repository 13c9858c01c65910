package changefeed

import (
	"slices"
	"testing"

	"pith/internal/lookup/resolve"
)

func FuzzChangesAreRefusedOrSurviveRepacking(f *testing.F) {
	want := []resolve.Change{{Key: "menu", Version: 1}, {Key: "", Version: 1 << 40}}
	whole := packChanges(want)
	if got, err := unpackChanges(whole); err != nil || !slices.Equal(got, want) {
		f.Fatalf("got %v, %v", got, err)
	}
	if got, err := unpackChanges(whole[:5]); err == nil {
		f.Fatalf("a key that was cut off gave %v", got)
	}
	for size := range len(whole) + 1 {
		f.Add(whole[:size])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := unpackChanges(data)
		if err != nil {
			return
		}
		if second, err := unpackChanges(packChanges(first)); err != nil || !slices.Equal(first, second) {
			t.Fatalf("%v became %v, %v", first, second, err)
		}
	})
}
