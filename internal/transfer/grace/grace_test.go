package grace

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestAWriteThatHangsHoldsUpAnInterruptOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithTimeout(t.Context(), time.Hour)
		defer interrupt()
		began := time.Now()
		err := FinishWrite(ctx, func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		if took := time.Since(began); err == nil || took != time.Hour+period {
			t.Errorf("got %v after %v", err, took)
		}
	})
}
