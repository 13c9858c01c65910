package delay

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestADelayLastsItsTimeUnlessTheContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		for _, c := range []struct {
			asked, took time.Duration
			err         error
		}{
			{-time.Second, 0, nil},
			{time.Second, time.Second, nil},
			{time.Hour, 2 * time.Second, context.DeadlineExceeded},
			{0, 0, context.DeadlineExceeded},
		} {
			began := time.Now()
			if err := For(ctx, c.asked); !errors.Is(err, c.err) || time.Since(began) != c.took {
				t.Errorf("a delay of %v took %v and gave %v; want %v and %v", c.asked, time.Since(began), err, c.took, c.err)
			}
		}
	})
}
