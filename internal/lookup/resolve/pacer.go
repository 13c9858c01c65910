package resolve

import (
	"context"
	"sync"
	"time"

	"pith/internal/base/delay"
)

// burst is how much unused allowance a pacer saves up.
const burst = 250 * time.Millisecond

// pacer spaces look-ups out. Unlike a plain rate limiter it takes a turn back once the look-up has
// found a link, so that only unknown keys use the allowance up.
type pacer struct {
	gap time.Duration

	mu   sync.Mutex
	next time.Time
}

func newPacer(perSecond int) *pacer { return &pacer{gap: time.Second / time.Duration(perSecond)} }

// take waits for a turn, and fails at once if that would come too late.
func (p *pacer) take(ctx context.Context) error {
	now := time.Now()
	p.mu.Lock()
	p.next = latest(p.next, now.Add(-burst))
	wait := p.next.Sub(now)
	if wait > patience/2 {
		p.mu.Unlock()
		return errBusy
	}
	p.next = p.next.Add(p.gap)
	p.mu.Unlock()
	return delay.For(ctx, wait)
}

func (p *pacer) refund() {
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
