package keygen

import (
	"fmt"
	"time"

	"pith/internal/key/keytext"
)

// How many IDs a lost database is assumed to have issued since its backup. The rate is higher than
// a store can sustain, and also keeps two restores of one backup from using the same IDs.
const (
	skipAtLeast   = 1_000_000_000
	skipPerSecond = 20_000
)

// Skip moves counters past IDs that may have been issued, when no record of them is left.
type Skip struct {
	// Floor is the starting point for a counter that has issued nothing yet.
	Floor int64
	IDs   int64
}

// SkipAfter returns the Skip for restoring a backup of the given age.
func (o Options) SkipAfter(age time.Duration) (Skip, error) {
	by, err := parseStride(o.CounterStride)
	if err != nil {
		return Skip{}, fmt.Errorf("--counter-stride: %w", err)
	}
	keys := skipAtLeast + max(0, age.Milliseconds())*skipPerSecond/1000
	return Skip{Floor: o.CounterStart, IDs: min(keys, maxID/by.step) * by.step}, nil
}

// Apply returns, for every key counter, the highest ID to treat as leased. It includes counters
// that highs lacks, since the first counter key may have been made after the backup.
func (s Skip) Apply(highs map[string]int64) map[string]int64 {
	moved := map[string]int64{}
	if s.IDs == 0 {
		return moved
	}
	move := func(counter string) {
		from := min(max(highs[counter], s.Floor), maxID)
		moved[counter] = from + min(s.IDs, maxID-from)
	}
	move(plainCounter)
	for length := 1; length <= keytext.MaxLength; length++ {
		move(shuffledCounter(length))
	}
	return moved
}
