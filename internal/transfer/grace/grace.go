// Package grace lets an interrupted import finish the database write that is in progress.
package grace

import (
	"context"
	"time"

	"pith/internal/base/delay"
)

// period is how long a write may go on after its import has been interrupted.
const period = 5 * time.Second

// FinishWrite runs write unless ctx has already ended. If ctx ends meanwhile, write gets a grace
// period to finish: a cancelled write may still commit, and the summary would then omit what was
// stored.
func FinishWrite(ctx context.Context, write func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if delay.For(detached, period) == nil {
			cancel()
		}
	})()
	return write(detached)
}
