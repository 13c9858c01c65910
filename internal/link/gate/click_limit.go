package link

import (
	"context"
	"net/netip"
	"time"

	"pith/internal/base/delay"
)

const (
	// TicketLife is how long a visitor may repeat a form that was let through, at no further cost.
	TicketLife = 2 * time.Minute
	// minNonce keeps out a script's constant, with which different visitors would share a ticket.
	minNonce = 20
	// limitGrace covers the second in which other nodes learn of a new limit, and their next flush of clicks.
	limitGrace = 1250 * time.Millisecond
)

// A Ticket stands for one visitor's sending of one form. The zero Ticket is none.
type Ticket ClaimHash

// NewTicket returns the ticket for a form's nonce, bound to the visitor's network and to the details
// of the request. The nonce is random and is never stored, so no address can be tested against a ticket.
func NewTicket(nonce string, visitor netip.Addr, details ...string) Ticket {
	if len(nonce) < minNonce {
		return Ticket{}
	}
	return Ticket(hashOf([]byte(nonce), append([]string{"ticket", Network(visitor).String()}, details...)...))
}

// Entry is a visitor at a guarded link.
type Entry struct {
	Link ID
	// Limited means that the visit counts against the link's limit.
	Limited bool
	// Spend uses a click and keeps the ticket. Without it, the Entry only asks.
	Spend  bool
	Ticket Ticket
}

// Admission is the answer to an Entry.
type Admission struct {
	Granted bool
	// Repeat means that the ticket was let through before, and so nothing was spent.
	Repeat bool
	// LimitAddedAt is set, and nothing granted, while clicks from before the limit may be uncounted.
	LimitAddedAt time.Time
}

// Open says whether a visitor may pass the link's limit, and uses a click if spend is set.
func (g *Gate) Open(ctx context.Context, t *Target, ticket Ticket, spend bool, now time.Time) (Admission, error) {
	e := Entry{Link: t.LinkID, Limited: t.Controls.MaxClicks > 0, Spend: spend, Ticket: ticket}
	keepsTicket := spend && ticket != Ticket{}
	if !e.Limited && !keepsTicket {
		return Admission{Granted: true}, nil
	}
	if keepsTicket {
		// A double click cancels the first request, which must still learn that the click is its to record.
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, gatePatience)
	defer cancel()
	for {
		a, err := g.store.Admit(ctx, e)
		if !e.Limited {
			// Here a ticket only saves counting a click twice, which is no reason to turn anyone away.
			return Admission{Granted: true, Repeat: a.Repeat}, nil
		}
		if err != nil || a.LimitAddedAt.IsZero() {
			return a, err
		}
		if err := g.settle(ctx, e.Link, a.LimitAddedAt, now); err != nil {
			return Admission{}, err
		}
	}
}

// settle counts the clicks that a link had before its limit. Visitors who wait together share the work.
func (g *Gate) settle(ctx context.Context, id ID, addedAt, now time.Time) error {
	done := g.settling.DoChan(id.String(), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), gatePatience)
		defer cancel()
		if err := delay.For(ctx, min(limitGrace, addedAt.Add(limitGrace).Sub(now))); err != nil {
			return nil, err
		}
		if err := g.count(ctx, id); err != nil {
			return nil, err
		}
		return nil, g.store.SettleLimit(ctx, id, addedAt)
	})
	select {
	case result := <-done:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}
