package resolve

import (
	"context"
	"sync"
	"time"

	"pith/internal/base/delay"
)

// burst is how much unused allowance a missLimiter saves up.
const burst = 250 * time.Millisecond

// missLimiter rate-limits database look-ups. A look-up that finds a link gets its turn refunded, so
// only unknown keys use up the allowance.
type missLimiter struct {
	gap time.Duration

	mu   sync.Mutex
	next time.Time
}

func newMissLimiter(perSecond int) *missLimiter {
	return &missLimiter{gap: time.Second / time.Duration(perSecond)}
}

// take waits for a turn. It fails at once if the wait would exceed half of databaseTimeout.
func (p *missLimiter) take(ctx context.Context) error {
	now := time.Now()
	p.mu.Lock()
	p.next = latest(p.next, now.Add(-burst))
	wait := p.next.Sub(now)
	if wait > databaseTimeout/2 {
		p.mu.Unlock()
		return errBusy
	}
	p.next = p.next.Add(p.gap)
	p.mu.Unlock()
	return delay.For(ctx, wait)
}

func (p *missLimiter) refund() {
	p.mu.Lock()
	p.next = p.next.Add(-p.gap)
	p.mu.Unlock()
}

func latest(a, b time.Time) time.Time {
	if a.Before(b) {
		return b
	}
	return a
}
