package gate

import (
	"context"
	"net/netip"
	"time"

	"pith/internal/base/delay"
	"pith/internal/base/panics"
	"pith/internal/link"
)

const (
	// minNonce refuses a short constant from a script, with which different visitors would share a ticket.
	minNonce = 20
	// limitGrace is the time that other nodes need to learn of a new limit and to write their queued clicks.
	limitGrace = 1250 * time.Millisecond
	// ticketTimeout is how long a visitor waits for a ticket that they could do without.
	ticketTimeout = 2 * time.Second
)

// NewTicket returns the ticket for a form's nonce, bound to the visitor's network and to the details
// of the request. The nonce is random and is never stored, so no address can be tested against a ticket.
func NewTicket(nonce string, visitor netip.Addr, details ...string) link.Ticket {
	if len(nonce) < minNonce {
		return link.Ticket{}
	}
	return link.Ticket(link.HashOf([]byte(nonce), append([]string{"ticket", link.Network(visitor).String()}, details...)...))
}

// Open says whether a visitor may pass the link's limit, and uses a click if e.Spend is set. It fills in
// e.Link and e.Limited.
func (g *Gate) Open(ctx context.Context, t *link.Target, e link.Entry, now time.Time) (link.Admission, error) {
	e.Link, e.Limited = t.LinkID, t.Controls.MaxClicks > 0
	keepsTicket := e.Spend && e.Ticket != link.Ticket{}
	if keepsTicket {
		// A double click cancels the first request. It must still finish, since it is the one that records the
		// click.
		ctx = context.WithoutCancel(ctx)
	}
	if !e.Limited {
		return link.Admission{Granted: true, Repeat: keepsTicket && g.repeats(ctx, e)}, nil
	}
	if a, known := g.answerUsedUp(ctx, t, e, now); known {
		return a, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		switch a, err := g.store.Admit(ctx, e); {
		case err != nil || a.Granted:
			return a, err
		case ctx.Err() != nil: // the store refuses a visitor who has stopped waiting
			return a, ctx.Err()
		case a.LimitAddedAt.IsZero():
			g.usedUp.note(t, now)
			return a, nil
		default:
			if err := g.countEarlierClicks(ctx, e.Link, a.LimitAddedAt, now); err != nil {
				return link.Admission{}, err
			}
		}
	}
}

// repeats stores the ticket of a link with no limit, and reports whether it was there already. That only
// prevents counting a click twice, so a failure does not turn the visitor away.
func (g *Gate) repeats(ctx context.Context, e link.Entry) bool {
	ctx, cancel := context.WithTimeout(ctx, ticketTimeout)
	defer cancel()
	a, err := g.store.Admit(ctx, e)
	return err == nil && a.Repeat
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
		return nil, panics.Catch(func() error {
			if err := g.count(ctx, id); err != nil {
				return err
			}
			return g.store.SettleLimit(ctx, id, addedAt)
		})
	})
	select {
	case result := <-done:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}
