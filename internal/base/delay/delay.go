// Package delay is a sleep that a context can cut short.
package delay

import (
	"context"
	"time"
)

// For waits for d, or until ctx ends. It returns nil only if ctx is still live.
func For(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
