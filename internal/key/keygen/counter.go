package keygen

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"pith/internal/base/fault"
	"pith/internal/key/keytext"
)

const (
	plainCounter = "plain"

	// counterTries is generous because imported keys may fill a long run of IDs.
	counterTries = 10_000
)

func shuffledCounter(length int) string { return "shuffled/" + strconv.Itoa(length) }

// counters turns leased IDs into the digits of keys.
type counters struct {
	settings
	shuffle *shuffle
	scheme  func() string

	// Indexed by the length of the key. In plain order every length has the same sequence.
	sequences [keytext.MaxLength + 1]*Sequence
	lastID    [keytext.MaxLength + 1]int64

	shortest atomic.Int64 // shuffled lengths below this one are exhausted
}

func newCounters(s settings, leaser Leaser) *counters {
	c := &counters{settings: s, shuffle: newShuffle(s.secret, s.alphabet.size()), scheme: sync.OnceValue(s.fingerprint)}
	c.shortest.Store(int64(s.length))
	var plain *Sequence
	if !s.shuffled {
		plain = newSequence(leaser, plainCounter, s.start, s.alphabet.largest(s.maxLength-len(s.salt)), s.stride)
	}
	for length := s.salt.minLength(); length <= keytext.MaxLength; length++ {
		largest := s.alphabet.largest(length - len(s.salt))
		if !s.shuffled {
			c.sequences[length], c.lastID[length] = plain, largest
			continue
		}
		// Shuffled IDs count from 1, and ID n stands for the number n-1.
		c.lastID[length] = min(largest+1, maxID)
		c.sequences[length] = newSequence(leaser, shuffledCounter(length), max(s.start, 1), c.lastID[length], s.stride)
	}
	return c
}

func (c *counters) close() {
	for _, sequence := range c.sequences[c.salt.minLength():] {
		sequence.Close()
	}
}

// check reports why a request for a key of this length, 0 for automatic, cannot be served.
func (c *counters) check(length int) error {
	if c.shuffled && c.secret == "" {
		return fault.Bad("strategy", "shuffled counter keys need a secret; pass --counter-secret")
	}
	if need := c.salt.minLength(); length != 0 && length < need {
		return fault.Bad("length", "must be at least %d for a counter key, to leave room for --counter-salt", need)
	}
	return nil
}

// next consumes one ID and returns its digits, without the salt.
func (c *counters) next(ctx context.Context, length int) ([]int, error) {
	switch {
	case c.shuffled && length == 0:
		return c.nextShortest(ctx)
	case c.shuffled:
		return c.nextShuffled(ctx, length)
	case length == 0:
		return c.nextPlain(ctx, c.salt.minLength(), c.maxLength)
	}
	return c.nextPlain(ctx, length, length)
}

func (c *counters) nextPlain(ctx context.Context, shortest, longest int) ([]int, error) {
	id, err := c.sequences[longest].nextUpTo(ctx, c.lastID[longest])
	if err != nil {
		return nil, err
	}
	return c.alphabet.digits(uint64(id), shortest-len(c.salt)), nil
}

func (c *counters) nextShortest(ctx context.Context) ([]int, error) {
	for length := c.shortest.Load(); length <= int64(c.maxLength); length++ {
		digits, err := c.nextShuffled(ctx, int(length))
		if !errors.Is(err, ErrSpent) {
			return digits, err
		}
		c.shortest.CompareAndSwap(length, length+1)
	}
	return nil, ErrSpent
}

func (c *counters) nextShuffled(ctx context.Context, length int) ([]int, error) {
	id, err := c.sequences[length].nextUpTo(ctx, c.lastID[length])
	if err != nil {
		return nil, err
	}
	digits := c.alphabet.digits(uint64(id-1), length-len(c.salt))
	c.shuffle.apply(digits)
	return digits, nil
}

type counterDraw struct {
	g      *Generator
	length int
	tries  int
}

func (d *counterDraw) next(ctx context.Context) (string, error) {
	for skipped := 0; d.tries < counterTries; skipped++ {
		digits, err := d.g.counters.next(ctx, d.length)
		if err != nil {
			return "", err
		}
		d.tries++
		if key, ok := d.write(d.g.salt.add(digits, d.g.alphabet.size()), skipped); ok {
			return key, nil
		}
	}
	return "", fault.New(fault.Unavailable, "",
		"%d counter keys in a row were taken; try again, or set --counter-start above the keys that exist", counterTries)
}

func (d *counterDraw) write(digits []int, skipped int) (string, bool) {
	if d.g.shuffled {
		return d.g.screen.clean(digits, skipped)
	}
	return d.g.screen.legal(digits)
}
