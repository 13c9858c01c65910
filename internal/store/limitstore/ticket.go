package limitstore

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// heldTicket is the key of a row of link_tickets. A ticket identifies a form that was admitted, so that
// sending the form again spends no further click.
type heldTicket struct {
	ticket link.Ticket
	link   link.ID
}

func (j *spendJob) held() heldTicket { return heldTicket{j.Ticket, j.Link} }

// ticketsOf returns the tickets of those jobs that have one.
func ticketsOf(jobs []*spendJob) (tickets []heldTicket) {
	for _, j := range jobs {
		if j.Ticket != (link.Ticket{}) {
			tickets = append(tickets, j.held())
		}
	}
	return tickets
}

// heldTickets returns those of the wanted tickets that are stored and have not expired.
func heldTickets(ctx context.Context, s sqldb.Session, wanted []heldTicket, now time.Time) (map[heldTicket]bool, error) {
	byLink, held := map[link.ID][]sqldb.Value{}, map[heldTicket]bool{}
	for _, t := range wanted {
		byLink[t.link] = append(byLink[t.link], t.ticket[:])
	}
	for id, tickets := range byLink {
		err := s.EachIn(ctx, func(rows *sql.Rows) error {
			ticket, err := sqldb.Scalar[[]byte](rows)
			row := heldTicket{link: id}
			copy(row.ticket[:], ticket)
			held[row] = true
			return err
		}, "SELECT ticket FROM link_tickets WHERE ticket IN (?) AND link_id = ? AND expires_at > ?", tickets, int64(id), sqldb.Micros(now))
		if err != nil {
			return nil, err
		}
	}
	return held, nil
}

// keepTickets stores tickets. It renews a ticket that has expired but has not been deleted yet.
func keepTickets(ctx context.Context, tx *sqldb.Tx, tickets []heldTicket, until time.Time) error {
	rows := make([][]sqldb.Value, len(tickets))
	for i, t := range tickets {
		rows[i] = []sqldb.Value{t.ticket[:], int64(t.link), sqldb.Micros(until)}
	}
	t := sqldb.Table{Name: "link_tickets", Key: "ticket, link_id", Columns: "ticket, link_id, expires_at"}
	_, err := tx.Insert(ctx, t, tx.Upsert(t, "expires_at = {new.expires_at}"), rows...)
	return err
}
