package keygen

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

const (
	// externalTimeout is how long a lease waits for the external source before using the database
	// alone.
	externalTimeout = 2 * time.Second
	// externalCooldown is how long a source is skipped after a failure. Blocks start small, so
	// creations would otherwise wait for one timeout after another.
	externalCooldown = 5 * time.Second
)

// Record is the database, the Leaser that never loses its state.
type Record interface {
	Leaser
	// CounterHighs returns the highest ID ever leased, by counter.
	CounterHighs(ctx context.Context) (map[string]int64, error)
}

// ExternalLeaser takes blocks from an external Source that may lose its state or be down. Each block
// is also leased from Record before use, and Record moves a block that would overlap an earlier
// one.
type ExternalLeaser struct {
	Source Leaser
	Record Record
	Log    *slog.Logger

	failing  atomic.Bool
	failedAt atomic.Pointer[time.Time]
}

// Lease reserves n consecutive IDs, none below floor and all above any leased before.
func (l *ExternalLeaser) Lease(ctx context.Context, counter string, floor, n int64) (int64, error) {
	if at := l.failedAt.Load(); at != nil && time.Since(*at) < externalCooldown {
		return l.Record.Lease(ctx, counter, floor, n)
	}
	highs, err := l.Record.CounterHighs(ctx)
	if err != nil {
		return 0, err
	}
	if high, used := highs[counter]; used {
		floor = max(floor, high+1)
	}

	brief, cancel := context.WithTimeout(ctx, externalTimeout)
	defer cancel()
	start, err := l.Source.Lease(brief, counter, floor, n)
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
