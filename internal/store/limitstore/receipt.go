package limitstore

import (
	"context"
	"crypto/rand"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// receipt is a ticket that a transaction stores for itself. If the reply to the commit is lost, the next try
// finds it, and does not charge the same visitors again.
type receipt heldTicket

func (r *receipt) issue(id link.ID) heldTicket {
	r.link = id
	_, _ = rand.Read(r.ticket[:]) // cannot fail
	return heldTicket(*r)
}

func (r *receipt) isStored(ctx context.Context, s sqldb.Session, now time.Time) (bool, error) {
	if *r == (receipt{}) { // this is the first try
		return false, nil
	}
	held, err := heldTickets(ctx, s, []heldTicket{heldTicket(*r)}, now)
	return len(held) > 0, err
}
