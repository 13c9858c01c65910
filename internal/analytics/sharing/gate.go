package sharing

import (
	"context"
	"fmt"
	"time"

	"pith/internal/base/fault"
	"pith/internal/base/limit"
)

const (
	// The pages that may be read in a minute: from one address, and of one share.
	perAddress = 60
	perShare   = 300
	// slots is how many shared reports one node works on at once.
	slots = 2
	// readTimeout bounds both the wait for a slot and the work on a report.
	readTimeout = 15 * time.Second
)

// Gate bounds what strangers can cost by reading shared reports.
type Gate struct {
	limiter *limit.Limiter
	slots   chan struct{}
}

// NewGate returns a Gate.
func NewGate(limiter *limit.Limiter) *Gate { return &Gate{limiter, make(chan struct{}, slots)} }

// Admit counts a request before its secret is looked up. from is a keyed hash of the client's network.
func (g *Gate) Admit(ctx context.Context, from uint64) error {
	return g.take(ctx, fmt.Sprintf("shared-from:%x", from), perAddress)
}

// Run counts a reading of a share, waits for a slot, and calls read with a context that ends in time.
func (g *Gate) Run(ctx context.Context, s Share, read func(context.Context) error) error {
	if err := g.take(ctx, "share:"+s.ID, perShare); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	select {
	case g.slots <- struct{}{}:
		defer func() { <-g.slots }()
		return read(ctx)
	case <-ctx.Done():
		return fault.New(fault.Unavailable, "", "too many shared reports are being read; try again shortly")
	}
}

func (g *Gate) take(ctx context.Context, name string, perMinute int64) error {
	if wait := g.limiter.Take(ctx, 1, limit.Quota{Name: name, Rate: limit.Rate{Count: perMinute, Window: time.Minute}}); wait > 0 {
		return limit.Refusal("requests for shared reports", wait)
	}
	return nil
}
