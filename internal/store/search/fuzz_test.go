package search

import (
	"bytes"
	"slices"
	"testing"

	"pith/internal/link"
)

func FuzzABlockGivesTheLinesThatHoldEveryWord(f *testing.F) {
	f.Add([]byte("https://a.example/menu lunch\n\nhttps://b.example/ menu\nZ\nlunch menumenu"), "MENU  lunch")
	f.Add([]byte("aab\nabab é\n"), "ab É")
	f.Fuzz(func(t *testing.T, text []byte, query string) {
		var m matcher
		for _, word := range (link.Filter{Search: query}).Words() {
			m.needles = append(m.needles, needle{word: []byte(word)})
		}
		if len(m.needles) == 0 {
			return
		}
		var want []link.ID
		for i, line := range bytes.Split(text, []byte{'\n'}) {
			lacks := func(n needle) bool { return !bytes.Contains(line, n.word) }
			if bytes.IndexByte(line, longLine) >= 0 || !slices.ContainsFunc(m.needles, lacks) {
				want = append(want, link.ID(blockLinks+i))
			}
		}
		if got := slices.Compact(slices.Sorted(slices.Values(m.matches(1, text)))); !slices.Equal(got, want) {
			t.Fatalf("%q finds %v in %q, want %v", query, got, text, want)
		}
	})
}
