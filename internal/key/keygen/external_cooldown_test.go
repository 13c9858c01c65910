package keygen

import (
	"context"
	"log/slog"
	"maps"
	"testing"
	"testing/synctest"
	"time"
)

type memoryRecord struct{ *memoryLeaser }

func (m memoryRecord) CounterHighs(context.Context) (map[string]int64, error) {
	return maps.Clone(m.high), nil
}

func TestASilentSourceIsWaitedForOnceAndTriedAgainLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := newLeaser()
		source.before = func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}
		leaser := &ExternalLeaser{Source: source, Record: memoryRecord{newLeaser()}, Log: slog.New(slog.DiscardHandler)}
		expect := func(want int64) {
			t.Helper()
			if got, err := leaser.Lease(t.Context(), "counter", 0, 1); got != want || err != nil {
				t.Fatalf("leased %d, %v; want %d", got, err, want)
			}
		}

		began := time.Now()
		for id := range int64(10) {
			expect(id)
		}
		if waited := time.Since(began); waited != externalTimeout {
			t.Errorf("ten leases took %v, want %v", waited, externalTimeout)
		}
		source.before, source.high["counter"] = nil, 99
		time.Sleep(externalCooldown)
		expect(100)
	})
}
