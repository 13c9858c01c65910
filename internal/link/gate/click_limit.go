package gate

import (
	"context"
	"net/netip"
	"time"

	"pith/internal/base/delay"
	"pith/internal/link"
)

const (
	// minNonce keeps out a script's constant, with which different visitors would share a ticket.
	minNonce = 20
	// limitGrace covers the second in which other nodes learn of a new limit, and their next flush of clicks.
	limitGrace = 1250 * time.Millisecond
)

// NewTicket returns the ticket for a form's nonce, bound to the visitor's network and to the details
// of the request. The nonce is random and is never stored, so no address can be tested against a ticket.
func NewTicket(nonce string, visitor netip.Addr, details ...string) link.Ticket {
	if len(nonce) < minNonce {
		return link.Ticket{}
	}
	return link.Ticket(link.HashOf([]byte(nonce), append([]string{"ticket", link.Network(visitor).String()}, details...)...))
}

// Open says whether a visitor may pass the link's limit, and uses a click if spend is set.
func (g *Gate) Open(ctx context.Context, t *link.Target, ticket link.Ticket, spend bool, now time.Time) (link.Admission, error) {
	e := link.Entry{Link: t.LinkID, Limited: t.Controls.MaxClicks > 0, Spend: spend, Ticket: ticket}
	keepsTicket := spend && ticket != link.Ticket{}
	if !e.Limited && !keepsTicket {
		return link.Admission{Granted: true}, nil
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
			return link.Admission{Granted: true, Repeat: a.Repeat}, nil
		}
		if err != nil || a.LimitAddedAt.IsZero() {
			return a, err
		}
		if err := g.settle(ctx, e.Link, a.LimitAddedAt, now); err != nil {
			return link.Admission{}, err
		}
	}
}

// settle counts the clicks that a link had before its limit. Visitors who wait together share the work.
func (g *Gate) settle(ctx context.Context, id link.ID, addedAt, now time.Time) error {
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
