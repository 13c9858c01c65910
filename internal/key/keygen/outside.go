package keygen

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

const (
	// outsideTimeout is how long a lease waits for an outside source before it does without.
	outsideTimeout = 2 * time.Second
	// outsideRest is how long a source that has failed is left alone. Blocks start small, so
	// creations would otherwise wait for one time-out after another.
	outsideRest = 5 * time.Second
)

// Record is the Leaser that never loses its state: the database.
type Record interface {
	Leaser
	// CounterHighs returns the highest ID ever leased, by counter.
	CounterHighs(ctx context.Context) (map[string]int64, error)
}

// OutsideLeaser takes blocks from a source that may lose its state or be away. Each block is
// entered in the record before it is used, and the record moves one that overlaps another.
type OutsideLeaser struct {
	Source Leaser
	Record Record
	Log    *slog.Logger

	failing  atomic.Bool
	failedAt atomic.Pointer[time.Time]
}

// Lease reserves n consecutive IDs, none below floor and all above any leased before.
func (l *OutsideLeaser) Lease(ctx context.Context, counter string, floor, n int64) (int64, error) {
	if at := l.failedAt.Load(); at != nil && time.Since(*at) < outsideRest {
		return l.Record.Lease(ctx, counter, floor, n)
	}
	highs, err := l.Record.CounterHighs(ctx)
	if err != nil {
		return 0, err
	}
	if high, used := highs[counter]; used {
		floor = max(floor, high+1)
	}

	outside, cancel := context.WithTimeout(ctx, outsideTimeout)
	defer cancel()
	start, err := l.Source.Lease(outside, counter, floor, n)
	if err == nil {
		floor = max(floor, start)
	} else {
		l.failedAt.Store(new(time.Now()))
	}
	switch failed := err != nil; {
	case ctx.Err() != nil || l.failing.Swap(failed) == failed:
	case failed:
		l.Log.Warn("--counter-source is not answering; counter blocks come from the database", "error", err)
	default:
		l.Log.Info("--counter-source answers again")
	}
	return l.Record.Lease(ctx, counter, floor, n)
}
