package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/link"
)

// heldTicket names a row of link_tickets.
type heldTicket struct {
	ticket link.Ticket
	link   link.ID
}

func (j *spendJob) held() heldTicket { return heldTicket{j.Ticket, j.Link} }

// heldTickets returns those of the jobs' tickets that have been let through and have not expired.
func (s session) heldTickets(ctx context.Context, jobs []*spendJob, now time.Time) (map[heldTicket]bool, error) {
	byLink, held := map[link.ID][]value{}, map[heldTicket]bool{}
	for _, j := range jobs {
		if j.Ticket != (link.Ticket{}) {
			byLink[j.Link] = append(byLink[j.Link], j.Ticket[:])
		}
	}
	for id, tickets := range byLink {
		err := s.eachIn(ctx, func(rows *sql.Rows) error {
			ticket, err := scalar[[]byte](rows)
			row := heldTicket{link: id}
			copy(row.ticket[:], ticket)
			held[row] = true
			return err
		}, "SELECT ticket FROM link_tickets WHERE ticket IN {list} AND link_id = ? AND expires_at > ?", tickets, int64(id), micros(now))
		if err != nil {
			return nil, err
		}
	}
	return held, nil
}

// keepTickets also renews a ticket that has expired and has not been tidied away yet.
func (tx *transaction) keepTickets(ctx context.Context, tickets []heldTicket, until time.Time) error {
	rows := make([][]value, len(tickets))
	for i, t := range tickets {
		rows[i] = []value{t.ticket[:], int64(t.link), micros(until)}
	}
	t := table{"link_tickets", "ticket, link_id", "ticket, link_id, expires_at"}
	_, err := tx.insert(ctx, t, tx.upsert(t, "expires_at = {new.expires_at}"), rows...)
	return err
}
