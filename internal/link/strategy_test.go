package link_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pith/internal/server"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

const digits = "0123456789"

func TestEveryStrategyKeepsToTheAlphabetAndTheLengthAskedFor(t *testing.T) {
	t.Parallel()
	for alphabet, class := range map[string]string{
		"base62": "0-9a-zA-Z", "readable": "2-9a-km-np-zA-HJ-NP-Z", "lower": "0-9a-z", "urlsafe": "0-9a-zA-Z_-", "αβγ🍕": "αβγ🍕",
	} {
		t.Run(alphabet, func(t *testing.T) {
			in, pattern := Start(t, "--key-alphabet", alphabet), regexp.MustCompile("^["+class+"]+$")
			for _, strategy := range Strategies() {
				lengths := []int{0, 0, 0, 0, 2, 9, 40, 128}
				for i, l := range in.CreateMany(t, len(lengths), func(i int) Object {
					return Object{"url": NumberedURL(i), "strategy": strategy, "length": lengths[i]}
				}) {
					if !pattern.MatchString(l.Key) || lengths[i] > 0 && utf8.RuneCountInString(l.Key) != lengths[i] {
						t.Errorf("%s, length %d: %q", strategy, lengths[i], l.Key)
					}
					in.ExpectRedirect(t, strings.TrimPrefix(l.ShortURL, in.Base+"/"), l.URL)
				}
			}
		})
	}
}

func TestConcurrentCreationsOnTwoNodesGetDistinctKeys(t *testing.T) {
	t.Parallel()
	in := Start(t)
	nodes := []*Instance{in, in.Another(t)}
	keys := make([]string, 300)
	pithtest.Parallel(t, len(keys), func(i int) error {
		l, err := nodes[i%2].TryCreate(Object{"url": NumberedURL(i), "strategy": Strategies()[i%3]})
		keys[i] = l.Key
		return err
	})
	Same(t, "different keys", Distinct(keys), len(keys))
	for i, key := range keys {
		nodes[(i+1)%2].ExpectRedirect(t, key, NumberedURL(i))
	}
}

func TestCounterSkipsTakenAndReservedKeys(t *testing.T) {
	t.Parallel()
	const aph = 10*62*62 + 25*62 + 17
	in := Start(t, "--key-strategy", "counter", "--counter-order", "plain", "--counter-start", fmt.Sprint(aph))
	in.Create(t, Object{"url": SomeURL, "key": "apj"})
	Same(t, "keys", KeysOf(append(in.CreateMany(t, 1, Numbered), in.CreateMany(t, 1, Numbered)...)), []string{"aph", "apk"})
	in.ExpectRedirect(t, "apj", SomeURL)
}

func TestGeneratedKeyNeverCapturesVisitsToACustomOne(t *testing.T) {
	t.Parallel()
	in := Start(t, "--key-strategy", "counter", "--counter-order", "plain", "--counter-start", "36") // A
	in.Create(t, Object{"url": SomeURL, "key": "a"})
	Same(t, "key", in.Create(t, Numbered(0)).Key, "B")
	in.ExpectRedirect(t, "A", SomeURL)
}

func TestRandomKeysGrowWhenTheirLengthIsCrowded(t *testing.T) {
	t.Parallel()
	flags := []string{"--key-alphabet", digits, "--key-length", "3", "--key-max-length", "4", "--key-max-density", "0.005"}
	in := Start(t, flags...)
	var lengths []int
	for i := range 60 { // more than the density allows at either length
		lengths = append(lengths, len(in.Create(t, Numbered(i)).Key))
	}
	// The seventh key is the first whose chance of a collision would be over 5 in 1,000.
	Same(t, "lengths", lengths, append(slices.Repeat([]int{3}, 6), slices.Repeat([]int{4}, 54)...))
	Same(t, "length on a new node", len(in.Another(t, flags...).Create(t, Numbered(0)).Key), 4)
	Same(t, "length asked for", len(in.Create(t, Object{"url": SomeURL, "length": 3}).Key), 3)

	row := in.KeySpace(t, 0, 3)
	Same(t, "key space", []any{row.Capacity, row.Keys, row.Fill, row.Collision, row.Guess}, []any{"1000", int64(7), 0.007, 0.007, 0.007})
}

func TestShuffledCounterFillsOneLengthBeforeTheNext(t *testing.T) {
	t.Parallel()
	in := Start(t, "--key-strategy", "counter", "--key-alphabet", digits, "--key-length", "2")
	keys := KeysOf(in.CreateMany(t, 105, Numbered))
	Same(t, "different keys", Distinct(keys), len(keys))
	for i, key := range keys {
		Same(t, fmt.Sprint("length of key ", i), len(key), 2+i/100)
	}
	if slices.IsSorted(keys[:100]) {
		t.Errorf("the keys can be guessed: %v", keys)
	}
}

func TestSaltPutsRandomCharactersAtItsPositions(t *testing.T) {
	t.Parallel()
	in := Start(t, "--key-strategy", "counter", "--counter-order", "plain", "--counter-start", "1000", "--key-alphabet", digits, "--counter-salt", "1,4,5")
	salts := make([][]string, 3)
	for i, key := range KeysOf(in.CreateMany(t, 40, Numbered)) {
		Same(t, "the number in "+key, key[1:3]+key[5:], strconv.Itoa(1000+i))
		for j, at := range []int{0, 3, 4} {
			salts[j] = append(salts[j], key[at:at+1])
		}
	}
	for _, salt := range salts {
		if Distinct(salt) < 3 {
			t.Errorf("not random: %v", salt)
		}
	}
}

func TestStrideIssuesOnlyItsRemainder(t *testing.T) {
	t.Parallel()
	in := Start(t, "--key-strategy", "counter", "--counter-order", "plain", "--key-alphabet", digits, "--counter-stride", "2/5")
	Same(t, "keys", KeysOf(in.CreateMany(t, 4, Numbered)), []string{"2", "7", "12", "17"})
}

func TestSecretDecidesTheShuffle(t *testing.T) {
	t.Parallel()
	keys := func(n int, flags ...string) []string {
		in := Start(t, append(flags, "--key-strategy", "counter", "--key-alphabet", digits, "--key-length", "2")...)
		return KeysOf(in.CreateMany(t, n, Numbered))
	}
	const secret = "--counter-secret=a secret that generators share"
	whole := keys(100, secret)
	even, odd := keys(50, secret, "--counter-stride=0/2"), keys(50, secret, "--counter-stride=1/2")
	for i := range even {
		Same(t, "keys of separate generators", []string{odd[i], even[i]}, whole[2*i:2*i+2])
	}
	if slices.Equal(keys(20, secret+"!"), whole[:20]) || slices.Equal(keys(20), keys(20)) {
		t.Error("another secret gives the same keys")
	}
}

func TestDeletedGeneratedKeyCannotBeTakenAsACustomOne(t *testing.T) {
	t.Parallel()
	in := Start(t)
	for _, strategy := range Strategies() {
		key := in.Create(t, Object{"url": SomeURL, "strategy": strategy}).Key
		in.Delete(t, key)
		in.Refuse(t, http.StatusConflict, "key", Object{"url": SomeURL, "key": key})
		in.Bulk(t, Object{"action": "purge", "filter": Object{"key": key}})
		in.Refuse(t, http.StatusConflict, "key", Object{"url": SomeURL, "key": key})
		in.ExpectStatus(t, key, http.StatusGone)
	}
}

func TestBadOptionIsNamed(t *testing.T) {
	t.Parallel()
	db := NewDatabase(t)
	for _, flag := range []string{
		"--key-strategy=uuid", "--key-length=0", "--key-length=17", "--key-max-length=129", "--key-max-density=0", "--key-alphabet=a",
		"--key-alphabet=aab", "--key-alphabet=a/b", "--counter-order=sorted", "--counter-start=-1", "--counter-salt=0", "--counter-salt=9",
		"--counter-stride=2/2", "--recycle-after=-1h", "--allow-scheme=javascript", "--public-url=ftp://sho.example", "--public-url=https://sho.example/?a",
		"--admin-token=short", "--cache-entries=0", "--filter-mib=-1", "--click-queue=0", "--listen=127.0.0.1",
	} {
		name, _, _ := strings.Cut(flag, "=")
		options, serve := ParseFlags(t, "--db", db, flag)
		if _, err := server.Open(t.Context(), options, serve); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}
