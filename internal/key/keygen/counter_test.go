package keygen

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pith/internal/base/fault"
	"pith/internal/key/keytext"
)

func counted(length int) Request { return Request{Strategy: Counter, Length: length} }

func TestPlainKeysMatchTheSharedCases(t *testing.T) {
	for _, c := range readCases(t).Base62 {
		g := generator(t, plainOrder, func(o *Options) { o.CounterStart = c.Number })
		wantEqual(t, mustPropose(t, g, counted(0), 1), c.Key)
	}
}

func TestPlainKeysArePaddedOnRequestAndEndAtTheGreatestLength(t *testing.T) {
	g := generator(t, plainOrder, space("01", 1, 3))
	wantEqual(t, exhaust(t, g, counted(2)), "01", "10", "11")
	wantEqual(t, exhaust(t, g, counted(0)), "100", "101", "110", "111")
	wantEqual(t, mustPropose(t, g, counted(6), 1), "001000")
}

func TestStrideIssuesOnlyItsRemainder(t *testing.T) {
	for stride, want := range map[string][]string{"0/3": {"3", "6", "9"}, "1/3": {"1", "4", "7"}, "2/3": {"2", "5", "8"}} {
		g := generator(t, plainOrder, space("0123456789", 1, 1), func(o *Options) { o.CounterStride = stride })
		wantEqual(t, exhaust(t, g, counted(0)), want...)
	}
}

func TestCounterEndsCleanlyAtTheGreatestID(t *testing.T) {
	for _, order := range []string{"plain", "shuffled"} {
		g := generator(t, space("26", 100, 100), func(o *Options) {
			o.CounterOrder, o.CounterStart, o.CounterStride = order, maxID-maxStride, fmt.Sprintf("%d/%d", maxID%maxStride, maxStride)
		})
		var ids []int64
		for _, key := range exhaust(t, g, counted(0)) {
			_, id, _ := g.Locate(key)
			ids = append(ids, id)
		}
		wantEqual(t, ids, maxID-maxStride, maxID)
	}
}

func TestShuffledKeysCoverEachLengthInTurn(t *testing.T) {
	g := generator(t, space("26890", 1, 4), func(o *Options) { o.CounterStart = 0 })
	keys := exhaust(t, g, counted(0))
	if want := 5 + 25 + 125 + 625; len(keys) != want || distinct(keys) != want {
		t.Errorf("got %d keys, %d different, want %d", len(keys), distinct(keys), want)
	}
	if !slices.IsSortedFunc(keys, func(a, b string) int { return len(a) - len(b) }) {
		t.Error("a length began before the last one ran out")
	}
	if keys := exhaust(t, g, counted(5)); distinct(keys) != 3125 {
		t.Errorf("got %d keys of the length asked for", distinct(keys))
	}
}

// Stored keys depend on these values. If this fails, fix the code and not the test.
func TestShuffledMappingNeverChanges(t *testing.T) {
	g := generator(t)
	wantEqual(t, mustPropose(t, g, counted(0), 3), "PnaZrJv", "Jb0ym5S", "zDXiaTC")
	wantEqual(t, mustPropose(t, g, counted(1), 5), "z", "n", "1", "N", "B")
	wantEqual(t, mustPropose(t, g, counted(40), 1), "HAsuGfU8yVreGa6IyW33dL8folyFFzR4dQHiOuuT")
	wantEqual(t, mustPropose(t, generator(t, space("readable", 4, 4)), counted(0), 2), "xw5W", "DfMj")
	wantEqual(t, []string{g.CounterScheme()}, "counter:10226e2fe70f09b4c506ba38")
}

func TestSaltFillsItsPositionsAtRandom(t *testing.T) {
	g := generator(t, plainOrder, func(o *Options) { o.CounterSalt = "5, 1,4" })
	var salts []string
	for i, key := range mustPropose(t, g, counted(0), 50) {
		if len(key) != 5 || key[1:3] != "0"+base62[i+1:i+2] {
			t.Fatalf("ID %d gave %q", i+1, key)
		}
		salts = append(salts, key[:1]+key[3:])
	}
	if distinct(salts) == 1 {
		t.Errorf("the salt is always %q", salts[0])
	}
}

func TestLongRunOfConflictsIsNotMistakenForASpentSpace(t *testing.T) {
	_, err := propose(generator(t, plainOrder), counted(0), counterTries+1)
	if !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), "--counter-start") {
		t.Errorf("got %v", err)
	}
}

func TestLocatePlacesEveryKeyInsideItsLease(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := defaults()
		o.Alphabet = rapid.SampledFrom([]string{"base62", "urlsafe", "01", "😀🎉🚀"}).Draw(t, "alphabet")
		o.CounterOrder = rapid.SampledFrom([]string{"plain", "shuffled"}).Draw(t, "order")
		o.CounterSalt = rapid.SampledFrom([]string{"", "1", "1,4,5", "7", "1,2,3"}).Draw(t, "salt")
		reader, err := New(o, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()

		step := rapid.Int64Range(1, maxStride).Draw(t, "step")
		o.CounterStride = fmt.Sprintf("%d/%d", step-1, step)
		o.CounterStart = rapid.Int64Range(0, maxID).Draw(t, "start")
		o.Length, o.MaxLength = 9, keytext.MaxLength
		leaser := newLeaser()
		writer, err := New(o, leaser)
		if err != nil {
			t.Fatal(err)
		}
		length := rapid.OneOf(rapid.Just(0), rapid.IntRange(writer.salt.minLength(), keytext.MaxLength)).Draw(t, "length")
		keys, err := propose(writer, counted(length), 5)
		writer.Close()
		if err != nil && !errors.Is(err, ErrSpent) {
			t.Fatal(err)
		}
		for _, key := range keys {
			counter, id, ok := reader.Locate(key)
			if high, leased := leaser.high[counter]; !ok || !leased || id < o.CounterStart || id > high || id%step != step-1 {
				t.Fatalf("%q is at %q, %d, %v; leased %v", key, counter, id, ok, leaser.high)
			}
		}
	})
}

func TestLocateRefusesWhatNoCounterGives(t *testing.T) {
	salted := func(o *Options) { o.CounterSalt = "3" }
	for _, g := range []*Generator{generator(t, salted), generator(t, salted, plainOrder)} {
		for _, key := range []string{"", "ab", "my-key", strings.Repeat("Z", 30), strings.Repeat("0", 129)} {
			if counter, id, ok := g.Locate(key); ok {
				t.Errorf("%q is at %s, %d", key, counter, id)
			}
		}
	}
}

func TestSchemeChangesOnlyWithTheMapping(t *testing.T) {
	scheme := func(edits ...func(*Options)) string { return generator(t, edits...).CounterScheme() }
	secret := func(o *Options) { o.CounterSecret = "another" }
	salt := func(text string) func(*Options) { return func(o *Options) { o.CounterSalt = text } }
	wantEqual(t,
		[]string{
			scheme(space(base62, 9, 20), func(o *Options) { o.CounterStart, o.CounterStride = 9, "1/2" }),
			scheme(plainOrder, secret), scheme(salt("2,1")),
		},
		scheme(), scheme(plainOrder), scheme(salt("1,2")))
	schemes := []string{scheme(), scheme(secret), scheme(plainOrder), scheme(salt("1")), scheme(space("lower", 7, 16))}
	if distinct(schemes) != len(schemes) || len(schemes[0]) > 32 {
		t.Error(schemes)
	}
}
