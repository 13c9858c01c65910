package keygen

import (
	"math/big"
	"slices"
	"testing"

	"github.com/twmb/murmur3"
)

func TestHashKeysMatchTheSharedCases(t *testing.T) {
	g := generator(t)
	urls := map[string]string{}
	for _, c := range readCases(t).Hash {
		urls[c.TakenFirst] = "a custom key"
		keys := mustPropose(t, g, Request{Strategy: Hash, URL: c.URL}, 3)
		key := keys[slices.IndexFunc(keys, func(key string) bool { return urls[key] == "" || urls[key] == c.URL })]
		if key != c.Key {
			t.Errorf("%s: got %s, want %s", c.URL, key, c.Key)
		}
		urls[key] = c.URL
	}
}

func TestHashSuffixesNeverChange(t *testing.T) {
	const url = "https://example.com/"
	// The digits of big.Int.Text(62) are base62.
	var want []string
	for _, suffix := range []string{"", "[DUPLICATED]", "[OHMYGOD]", "[1]", "[2]", "[3]"} {
		want = append(want, big.NewInt(int64(murmur3.StringSum32(url+suffix))).Text(62))
	}
	for _, suffix := range []string{"[4]", "[5]", "[6]", "[7]", "[42.1]", "[42.2]"} {
		hash := murmur3.New128()
		hash.Write([]byte(url + suffix))
		want = append(want, new(big.Int).SetBytes(hash.Sum(nil)).Text(62))
	}
	g := generator(t)
	wantEqual(t, mustPropose(t, g, Request{Strategy: Hash, URL: url, Variant: 42}, len(want)), want...)

	sized := mustPropose(t, g, Request{Strategy: Hash, URL: url, Length: 9}, 7)[6]
	if wide := want[6]; sized != wide[len(wide)-9:] {
		t.Errorf("%s is not the end of %s", sized, wide)
	}
}

func TestPopularURLNeedsElevenTriesAtMost(t *testing.T) {
	g := generator(t)
	taken := map[string]bool{}
	for variant := range uint64(2000) {
		keys := mustPropose(t, g, Request{Strategy: Hash, URL: "https://example.com/", Variant: variant}, 11)
		free := slices.IndexFunc(keys, func(key string) bool { return !taken[key] })
		if free < 0 {
			t.Fatalf("variant %d found no key", variant)
		}
		taken[keys[free]] = true
	}
}

func TestHashEndsInRandomKeysAndIsBounded(t *testing.T) {
	g := generator(t)
	r := Request{Strategy: Hash, URL: "https://example.com/"}
	a, b := exhaust(t, g, r), exhaust(t, g, r)
	wantEqual(t, a[:variantTries], b[:variantTries]...)
	if got := distinct(append(a, b...)); got != 2*hashTries-variantTries {
		t.Errorf("got %d different keys", got)
	}
	r.Length = 1
	exhaust(t, g, r)
}
