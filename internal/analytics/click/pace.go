package click

import "time"

const (
	// rushRate is the clicks a second, for each processor, past which a fold would hold redirects up.
	rushRate = 10_000
	// maxHold bounds how far reports fall behind, and the journal grows, before folding goes on regardless.
	maxHold = 30 * time.Second
)

// Pace puts folding off during a rush. The clicks are durable meanwhile, and a backlog folds far
// more cheaply, since each link's rows are written once for many clicks.
type Pace struct {
	Processors int

	accepted  int64
	asked     time.Time
	heldSince time.Time
}

// Due reports whether to fold now, given the clicks that have been accepted so far.
func (p *Pace) Due(accepted int64, now time.Time) bool {
	rush := float64(accepted-p.accepted) > rushRate*float64(p.Processors)*now.Sub(p.asked).Seconds()
	p.accepted, p.asked = accepted, now
	if rush && p.heldSince.IsZero() {
		p.heldSince = now
	}
	if rush && now.Sub(p.heldSince) < maxHold {
		return false
	}
	p.heldSince = time.Time{}
	return true
}
