package gate

import (
	"context"
	"net/netip"
	"time"

	"pith/internal/base/delay"
	"pith/internal/link"
)

const (
	// minNonce refuses a short constant from a script, with which different visitors would share a ticket.
	minNonce = 20
	// limitGrace is the time that other nodes need to learn of a new limit and to write their queued clicks.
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
		// A double click cancels the first request. It must still finish, since it is the one that records the
		// click.
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		a, err := g.store.Admit(ctx, e)
		if !e.Limited {
			// With no limit, a ticket only prevents counting a click twice, so a failure does not turn the visitor away.
			return link.Admission{Granted: true, Repeat: a.Repeat}, nil
		}
		if err != nil || a.LimitAddedAt.IsZero() {
			return a, err
		}
		if err := g.countEarlierClicks(ctx, e.Link, a.LimitAddedAt, now); err != nil {
			return link.Admission{}, err
		}
	}
}

// countEarlierClicks counts the clicks that a link had before it got its limit. Concurrent visitors share
// one count.
func (g *Gate) countEarlierClicks(ctx context.Context, id link.ID, addedAt, now time.Time) error {
	done := g.settling.DoChan(id.String(), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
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
