package webhookstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"pith/internal/account/audit"
	"pith/internal/store/auditstore"
	"pith/internal/store/changefeed"
	"pith/internal/store/sqldb"
	"pith/internal/webhook"
)

const deliveryColumns = "id, webhook_id, kind, happened_at, link_id, version, domain, link_key, actor, after_visit, last_visit, " +
	"state, due_at, changed_at, attempts, status, problem"

const inState = " FROM webhook_deliveries WHERE webhook_id = ? AND state = ?"

func deliveriesTable() sqldb.Table {
	return sqldb.Table{Name: "webhook_deliveries", Key: "id", Columns: deliveryColumns}
}

func deliveryRow(d *webhook.Delivery) []sqldb.Value {
	return []sqldb.Value{
		d.ID, d.Endpoint, int64(d.Kind), sqldb.Micros(d.At), int64(d.Link), d.Version, d.Domain, d.Key, d.Actor, d.AfterVisit, d.LastVisit,
		string(d.State), sqldb.Micros(d.DueAt), sqldb.Micros(d.ChangedAt), d.Attempts, d.Status, d.Problem,
	}
}

func scanDelivery(rows *sql.Rows) (*webhook.Delivery, error) {
	d := &webhook.Delivery{}
	return d, rows.Scan(&d.ID, &d.Endpoint, &d.Kind, sqldb.ScanTime(&d.At), &d.Link, &d.Version, &d.Domain, &d.Key, &d.Actor, &d.AfterVisit, &d.LastVisit,
		&d.State, sqldb.ScanTime(&d.DueAt), sqldb.ScanTime(&d.ChangedAt), &d.Attempts, &d.Status, &d.Problem)
}

// AddDelivery stores a delivery, unless its ID is taken.
func (s *Store) AddDelivery(ctx context.Context, d *webhook.Delivery) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Insert(ctx, deliveriesTable(), tx.IgnoreConflicts(deliveriesTable()), deliveryRow(d))
		return err
	})
}

// DueDeliveries returns an endpoint's pending deliveries that are due, the earliest first.
func (s *Store) DueDeliveries(ctx context.Context, endpoint string, limit int) ([]*webhook.Delivery, error) {
	due, err := sqldb.Collect(ctx, s.db.Reader, scanDelivery, "SELECT "+deliveryColumns+inState+" AND due_at <= ? ORDER BY due_at, version LIMIT ?",
		endpoint, string(webhook.Pending), s.db.Now().UnixMicro(), limit)
	return due, s.db.Failure(err)
}

// Deliveries returns an endpoint's deliveries in a state, or in any state for "", the last changed first.
func (s *Store) Deliveries(ctx context.Context, endpoint string, state webhook.State, limit int) ([]*webhook.Delivery, error) {
	var where sqldb.Conditions
	if where.Add("webhook_id = ?", endpoint); state != "" {
		where.Add("state = ?", string(state))
	}
	list, err := sqldb.Collect(ctx, s.db.Reader, scanDelivery,
		"SELECT "+deliveryColumns+" FROM webhook_deliveries"+where.SQL()+" ORDER BY changed_at DESC, version DESC, id DESC LIMIT ?", append(where.Args, limit)...)
	return list, s.db.Failure(err)
}

// CountDeliveries counts an endpoint's deliveries in a state.
func (s *Store) CountDeliveries(ctx context.Context, endpoint string, state webhook.State) (int64, error) {
	n, err := sqldb.First(ctx, s.db.Reader, sqldb.Scalar[int64], "SELECT COUNT(*)"+inState, endpoint, string(state))
	return n, s.db.Failure(err)
}

// TrimDeliveries removes an endpoint's deliveries with the earliest DueAt, until keep are left in the
// state.
func (s *Store) TrimDeliveries(ctx context.Context, endpoint string, state webhook.State, keep int64) (removed int64, err error) {
	// The excess is counted from the newest delivery, so processes that trim at once choose the same rows.
	excess, err := sqldb.Collect(ctx, s.db.Reader, sqldb.Scalar[int64], "SELECT id"+inState+" ORDER BY due_at DESC, version DESC, id DESC LIMIT ? OFFSET ?",
		endpoint, string(state), maxTrim, keep)
	for ids := range slices.Chunk(sqldb.Int64s(excess), sqldb.MaxInList) {
		var n int64
		err := s.withWebhook(ctx, endpoint, func(ctx context.Context, tx *sqldb.Tx, e *webhook.Endpoint) (err error) {
			n, err = tx.Exec(ctx, "DELETE FROM webhook_deliveries WHERE id IN (?) AND state = ?", ids, string(state))
			if state == webhook.Pending {
				e.Dropped += n
			}
			return err
		})
		if err != nil {
			return removed, err
		}
		removed += n
	}
	return removed, s.db.Failure(err)
}

// maxTrim bounds the IDs that one trim holds in memory.
const maxTrim = 1_000_000

// RetryDeliveries makes every delivery that has failed due again, and ends the endpoint's backoff.
func (s *Store) RetryDeliveries(ctx context.Context, endpoint string, entries ...audit.Entry) error {
	waiting, err := sqldb.Collect(ctx, s.db.Reader, sqldb.Scalar[int64],
		"SELECT id FROM webhook_deliveries WHERE webhook_id = ? AND state <> ? AND attempts > 0 AND kind <> ? LIMIT ?",
		endpoint, string(webhook.Delivered), int64(webhook.Tested), maxTrim)
	if err != nil {
		return s.db.Failure(err)
	}
	for ids := range slices.Chunk(sqldb.Int64s(waiting), sqldb.MaxInList) {
		err := s.withWebhook(ctx, endpoint, func(ctx context.Context, tx *sqldb.Tx, _ *webhook.Endpoint) error {
			if err := auditstore.Write(ctx, tx, entries...); err != nil {
				return err
			}
			_, err := tx.Exec(ctx, "UPDATE webhook_deliveries SET state = ?, due_at = happened_at WHERE state <> ? AND id IN (?)",
				string(webhook.Pending), string(webhook.Delivered), ids)
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.withWebhook(ctx, endpoint, func(ctx context.Context, tx *sqldb.Tx, e *webhook.Endpoint) error {
		if e.Failures > 0 {
			e.FreeAt = time.Time{}
		}
		return auditstore.Write(ctx, tx, entries...)
	})
}

// deleteOrphanDeliveries removes the deliveries of endpoints that have been removed.
func (s *Store) deleteOrphanDeliveries(ctx context.Context) error {
	gone, err := sqldb.Collect(ctx, s.db.Reader, sqldb.Scalar[string], "SELECT DISTINCT webhook_id FROM webhook_deliveries WHERE webhook_id NOT IN (SELECT id FROM webhooks)")
	for _, id := range gone {
		if err == nil {
			err = sqldb.DeleteWhere[int64](ctx, s.db, "webhook_deliveries", "id", "webhook_id = ?", id)
		}
	}
	return err
}

// DeleteExpired finishes what ChangeWebhooks left undone if its process died.
func (s *Store) DeleteExpired(ctx context.Context, _ time.Time) error {
	return errors.Join(changefeed.SyncSubscriber(ctx, s.db, changefeed.Webhooks, WantLinkEvents), s.deleteOrphanDeliveries(ctx))
}

// Enqueue adds a delivery of each event for every endpoint that wants it.
func Enqueue(ctx context.Context, tx *sqldb.Tx, events []webhook.Event) error {
	endpoints, err := List(ctx, tx.Session, "")
	if err != nil {
		return err
	}
	var rows [][]sqldb.Value
	for _, event := range events {
		for _, e := range endpoints {
			if e.Wants()&event.Kind != 0 {
				rows = append(rows, deliveryRow(webhook.NewDelivery(e.ID, event)))
			}
		}
	}
	_, err = tx.Insert(ctx, deliveriesTable(), "", rows...)
	return err
}
