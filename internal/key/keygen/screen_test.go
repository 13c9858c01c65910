package keygen

import (
	"slices"
	"strings"
	"testing"

	goaway "github.com/TwiN/go-away"
)

func TestScreenFindsListedWordsInDisguise(t *testing.T) {
	g := generator(t, space(urlsafe+"Éİ😀", 7, 16))
	offensive := func(key string) bool {
		digits, ok := g.alphabet.read(key)
		if !ok {
			t.Fatalf("%q is not in the alphabet", key)
		}
		return g.screen.offensive(digits)
	}
	for _, word := range slices.Concat(goaway.DefaultProfanities, goaway.DefaultFalseNegatives, []string{"5h1t", "s-e_x", "sÉx", "tİts"}) {
		if !offensive(word) || !offensive("q9"+strings.ToUpper(word)+"😀") {
			t.Errorf("%q passes", word)
		}
	}
	for _, key := range []string{"cgSqq", "se😀x", "se9x", "--", "as"} {
		if offensive(key) {
			t.Errorf("%q is refused", key)
		}
	}
}

func TestRandomAndShuffledKeysSkipOffensiveAndReservedWords(t *testing.T) {
	g := generator(t, space("apisex", 3, 3))
	keys := exhaust(t, g, Request{Strategy: Counter})
	if want := 6*6*6 - 3; len(keys) != want {
		t.Errorf("got %d shuffled keys, want %d", len(keys), want)
	}
	for range 50 {
		keys = append(keys, exhaust(t, g, Request{Strategy: Random})...)
	}
	for _, word := range []string{"api", "ass", "sex"} {
		if slices.Contains(keys, word) {
			t.Errorf("got %q", word)
		}
	}
}

func TestPlainKeysSkipOnlyReservedWords(t *testing.T) {
	keys := exhaust(t, generator(t, plainOrder, space("apisex", 3, 3)), Request{Strategy: Counter, Length: 3})
	if slices.Contains(keys, "api") || !slices.Contains(keys, "sex") {
		t.Error(keys)
	}
}
