package keygen

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"pith/internal/base/fault"
	"pith/internal/key/keytext"
)

func TestBadOptionsNameTheirFlag(t *testing.T) {
	for want, edits := range map[string][]func(*Options){
		"--key-strategy":   {func(o *Options) { o.Strategy = "uuid" }},
		"--key-length":     {space("lower", 0, 9), space("lower", 10, 9), func(o *Options) { o.CounterSalt = "8" }},
		"--key-max-length": {space("lower", 7, 129), space("lower", 10, 9), func(o *Options) { plainOrder(o); o.CounterSalt = "17" }},
		"--key-max-density": {
			func(o *Options) { o.MaxDensity = 0 }, func(o *Options) { o.MaxDensity = 2 }, func(o *Options) { o.MaxDensity = math.NaN() },
		},
		"--counter-start": {func(o *Options) { o.CounterStart = -1 }, func(o *Options) { o.CounterStart = math.MaxInt64 }},
		"--counter-order": {func(o *Options) { o.CounterOrder = "reverse" }},
	} {
		for _, edit := range edits {
			wantRefused(t, want, edit)
		}
	}
	for _, text := range []string{"", "a", "aba", "ab/", "a b", "ab\xff", "e\u0301", "base58", "Lower"} {
		wantRefused(t, "--key-alphabet", space(text, 7, 16))
	}
	for _, text := range []string{"0", "1,1", "x", "1,", "129"} {
		wantRefused(t, "--counter-salt", func(o *Options) { o.CounterSalt = text })
	}
	for _, text := range []string{"1", "2/2", "-1/2", "0/0", "a/b", "0/9223372036854775807"} {
		wantRefused(t, "--counter-stride", func(o *Options) { o.CounterStride = text })
	}
}

func wantRefused(t *testing.T, flag string, edit func(*Options)) {
	t.Helper()
	o := defaults()
	edit(&o)
	_, errNew := New(o, nil)
	for _, err := range []error{o.Validate(), errNew} {
		if err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%+v: got %v, want an error naming %s", o, err, flag)
		}
	}
}

func TestBadRequestsNameTheirField(t *testing.T) {
	salted := generator(t, func(o *Options) { o.CounterSalt = "1,2,3" })
	noSecret := generator(t, func(o *Options) { o.CounterSecret = "" })
	for _, c := range []struct {
		g           *Generator
		request     Request
		field, hint string
	}{
		{salted, Request{Strategy: "uuid"}, "strategy", "random"},
		{salted, Request{Length: -1}, "length", "128"},
		{salted, Request{Length: 129}, "length", "128"},
		{salted, Request{Strategy: Counter, Length: 3}, "length", "at least 4"},
		{noSecret, Request{Strategy: Counter}, "strategy", "--counter-secret"},
	} {
		_, err := c.g.Draw(c.request)
		if f := fault.From(err); f.Code != fault.Invalid || f.Field != c.field || !strings.Contains(f.Message, c.hint) {
			t.Errorf("%+v: got %v", c.request, err)
		}
	}
}

func TestDrawFallsBackToTheDefaultStrategyAndHonoursItsContext(t *testing.T) {
	d, err := generator(t).Draw(Request{})
	if err != nil || d.Strategy() != Random {
		t.Fatal(d, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := d.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestEveryStrategyObeysAlphabetAndLength(t *testing.T) {
	for _, alphabet := range []string{"base62", "readable", "lower", "urlsafe", "01", "as", ".-x", "😀🎉🚀", "αβγ字"} {
		for _, order := range []string{"plain", "shuffled"} {
			g := generator(t, space(alphabet, 7, 16), func(o *Options) { o.CounterOrder = order })
			for _, strategy := range []Strategy{Hash, Counter, Random} {
				for _, length := range []int{1, 0, 9, keytext.MaxLength} {
					key := mustPropose(t, g, Request{Strategy: strategy, Length: length, URL: "https://example.com/"}, 1)[0]
					stored, err := keytext.Check(key)
					if err != nil || stored != key || !g.Fits(key) || length != 0 && utf8.RuneCountInString(key) != length {
						t.Errorf("%s, %s %s, length %d: got %q (%v)", alphabet, order, strategy, length, key, err)
					}
				}
			}
		}
	}
}

func TestFitsRefusesOtherCharacters(t *testing.T) {
	g := generator(t, space("readable", 7, 16))
	for _, key := range []string{"", "0", "O", "o", "1", "l", "I", "a-b", "é", "a\xff"} {
		if g.Fits(key) {
			t.Errorf("%q fits", key)
		}
	}
}
