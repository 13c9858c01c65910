package keygen

import (
	"fmt"
	"strconv"
	"strings"

	"pith/internal/key/keytext"
)

// maxStride keeps the largest lease, maxBlock strides, from overflowing int64 when it starts near
// maxID.
const maxStride = 1_000_000

// Options holds the raw values of the flags of the same names.
type Options struct {
	Strategy   Strategy
	Alphabet   string // base62, readable, lower, urlsafe, or the characters themselves
	Length     int
	MaxLength  int
	MaxDensity float64

	CounterStart  int64
	CounterOrder  string // shuffled or plain
	CounterSalt   string // positions counted from 1, such as "1,4,5"; may be empty
	CounterStride string // "I/N"; empty means "0/1"
	CounterSecret string // while it is empty, shuffled keys are refused
}

// Validate returns the error that New would return, which names the flag at fault.
func (o Options) Validate() error {
	_, err := o.parse()
	return err
}

// settings are Options, parsed and checked.
type settings struct {
	strategy   Strategy
	alphabet   *alphabet
	length     int
	maxLength  int
	maxDensity float64

	start    int64
	shuffled bool
	salt     salt
	stride   stride
	secret   string
}

func (o Options) parse() (settings, error) {
	if err := o.checkRanges(); err != nil {
		return settings{}, err
	}
	s := settings{
		strategy: o.Strategy, length: o.Length, maxLength: o.MaxLength, maxDensity: o.MaxDensity,
		start: o.CounterStart, shuffled: o.CounterOrder == "shuffled", secret: o.CounterSecret,
	}
	var err error
	if s.alphabet, err = parseAlphabet(o.Alphabet); err != nil {
		return settings{}, fmt.Errorf("--key-alphabet: %w", err)
	}
	if s.stride, err = parseStride(o.CounterStride); err != nil {
		return settings{}, fmt.Errorf("--counter-stride: %w", err)
	}
	if s.salt, err = parseSalt(o.CounterSalt); err != nil {
		return settings{}, fmt.Errorf("--counter-salt: %w", err)
	}
	flag, length := "--key-max-length", s.maxLength
	if s.shuffled {
		flag, length = "--key-length", s.length
	}
	if need := s.salt.minLength(); length < need {
		return settings{}, fmt.Errorf("--counter-salt %s needs keys of %d characters or more, but %s is %d",
			o.CounterSalt, need, flag, length)
	}
	return s, nil
}

func (o Options) checkRanges() error {
	switch {
	case o.Strategy != Random && o.Strategy != Hash && o.Strategy != Counter:
		return fmt.Errorf("--key-strategy must be random, hash or counter, not %q", o.Strategy)
	case o.Length < 1 || o.Length > keytext.MaxLength:
		return fmt.Errorf("--key-length must be from 1 to %d, not %d", keytext.MaxLength, o.Length)
	case o.MaxLength < 1 || o.MaxLength > keytext.MaxLength:
		return fmt.Errorf("--key-max-length must be from 1 to %d, not %d", keytext.MaxLength, o.MaxLength)
	case o.Length > o.MaxLength:
		return fmt.Errorf("--key-length %d is greater than --key-max-length %d; lower the one or raise the other",
			o.Length, o.MaxLength)
	case !(o.MaxDensity > 0 && o.MaxDensity <= 1): // written so that NaN fails
		return fmt.Errorf("--key-max-density must be above 0 and at most 1, not %v", o.MaxDensity)
	case o.CounterStart < 0 || o.CounterStart > maxID:
		return fmt.Errorf("--counter-start must be from 0 to %d, not %d", maxID, o.CounterStart)
	case o.CounterOrder != "shuffled" && o.CounterOrder != "plain":
		return fmt.Errorf("--counter-order must be shuffled or plain, not %q", o.CounterOrder)
	}
	return nil
}

// stride selects the IDs that equal remainder modulo step.
type stride struct{ remainder, step int64 }

func parseStride(text string) (stride, error) {
	if text == "" {
		return stride{step: 1}, nil
	}
	i, n, _ := strings.Cut(text, "/")
	remainder, errI := strconv.ParseInt(strings.TrimSpace(i), 10, 64)
	step, errN := strconv.ParseInt(strings.TrimSpace(n), 10, 64)
	if errI != nil || errN != nil || remainder < 0 || remainder >= step || step > maxStride {
		return stride{}, fmt.Errorf("want I/N, such as 0/2, with N from 1 to %d and I from 0 to N-1, not %q",
			maxStride, text)
	}
	return stride{remainder, step}, nil
}

// align returns the first selected ID at or above id.
func (s stride) align(id int64) int64 {
	return id + (s.remainder-id%s.step+s.step)%s.step
}
