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
type receipt struct{ job spendJob }

func (r *receipt) issue(id link.ID) heldTicket {
	r.job.Link = id
	_, _ = rand.Read(r.job.Ticket[:]) // cannot fail
	return r.job.held()
}

// isStored makes no query before the receipt has been issued.
func (r *receipt) isStored(ctx context.Context, s sqldb.Session, now time.Time) (bool, error) {
	held, err := heldTickets(ctx, s, []*spendJob{&r.job}, now)
	return len(held) > 0, err
}
