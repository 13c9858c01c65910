// Package grace lets the write of an import that is interrupted come to its end.
package grace

import (
	"context"
	"time"

	"pith/internal/base/delay"
)

// period is how long a write may go on after its import has been interrupted.
const period = 5 * time.Second

// SeeThrough starts no write once ctx has ended, but waits for one that is under way. A store may
// commit for a caller who has given up, and the summary would then lack what was stored.
func SeeThrough(ctx context.Context, write func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if delay.For(lasting, period) == nil {
			cancel()
		}
	})()
	return write(lasting)
}
