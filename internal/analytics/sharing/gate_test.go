package sharing

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/limit"
)

func TestAReadingWaitsForASlotOnlyForAWhile(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		gate, share, release := NewGate(limit.New(nil, time.Now)), Share{Credential: &account.Credential{ID: "a"}}, make(chan struct{})
		for range slots {
			go func() {
				_ = gate.Run(t.Context(), share, func(context.Context) error { <-release; return nil })
			}()
		}
		synctest.Wait()
		untilCancelled := func(ctx context.Context) error { <-ctx.Done(); return nil }
		began := time.Now()
		if err := gate.Run(t.Context(), share, untilCancelled); !fault.Is(err, fault.Unavailable) || time.Since(began) != readTimeout {
			t.Errorf("with no free slot: %v after %v", err, time.Since(began))
		}
		close(release)
		began = time.Now()
		if err := gate.Run(t.Context(), share, untilCancelled); err != nil || time.Since(began) != readTimeout {
			t.Errorf("with a free slot: %v, and its context ended after %v", err, time.Since(began))
		}
	})
}
