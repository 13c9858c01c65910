package keygen

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"sync"
	"testing"
)

// memoryLeaser keeps the contract of Leaser in memory.
type memoryLeaser struct {
	before func(context.Context) error // may delay or fail a lease

	mu    sync.Mutex
	high  map[string]int64
	sizes []int64
}

func newLeaser() *memoryLeaser { return &memoryLeaser{high: map[string]int64{}} }

func (m *memoryLeaser) Lease(ctx context.Context, counter string, floor, n int64) (int64, error) {
	if m.before != nil {
		if err := m.before(ctx); err != nil {
			return 0, err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	first := floor
	if high, ok := m.high[counter]; ok {
		first = max(high+1, floor)
	}
	m.high[counter] = first + n - 1
	m.sizes = append(m.sizes, n)
	return first, nil
}

func (m *memoryLeaser) leased() []int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.sizes)
}

func defaults() Options {
	return Options{
		Strategy: Random, Alphabet: "base62", Length: 7, MaxLength: 16, MaxDensity: 1e-4,
		CounterStart: 1, CounterOrder: "shuffled", CounterStride: "0/1", CounterSecret: "correct horse",
	}
}

func generator(t testing.TB, edits ...func(*Options)) *Generator {
	t.Helper()
	o := defaults()
	for _, edit := range edits {
		edit(&o)
	}
	g, err := New(o, newLeaser())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

func plainOrder(o *Options) { o.CounterOrder = "plain" }

func space(alphabet string, length, maxLength int) func(*Options) {
	return func(o *Options) { o.Alphabet, o.Length, o.MaxLength = alphabet, length, maxLength }
}

// propose returns the first n keys of one draw, or fewer and the error that ended it.
func propose(g *Generator, r Request, n int) ([]string, error) {
	d, err := g.Draw(r)
	if err != nil {
		return nil, err
	}
	var keys []string
	for range n {
		key, err := d.Next(context.Background())
		if err != nil {
			return keys, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func mustPropose(t testing.TB, g *Generator, r Request, n int) []string {
	t.Helper()
	keys, err := propose(g, r, n)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

// exhaust returns every key of a draw that must end in ErrSpent.
func exhaust(t *testing.T, g *Generator, r Request) []string {
	t.Helper()
	keys, err := propose(g, r, 2*counterTries)
	if !errors.Is(err, ErrSpent) {
		t.Fatalf("after %d keys got %v, want ErrSpent", len(keys), err)
	}
	return keys
}

func distinct(keys []string) int { return len(slices.Compact(slices.Sorted(slices.Values(keys)))) }

func wantEqual[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

type keyCases struct {
	Base62 []struct {
		Number int64
		Key    string
	}
	Hash []struct {
		URL, Key   string
		TakenFirst string `json:"taken_first"`
	}
	Random []struct {
		Length   int
		Capacity int64
		Drawn    int64   `json:"distinct_keys_drawn"`
		Expected float64 `json:"expected_collisions"`
	}
}

func readCases(t testing.TB) keyCases {
	t.Helper()
	data, err := os.ReadFile("../../../testdata/cases/keys.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases keyCases
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	return cases
}
