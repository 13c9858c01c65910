package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"pith/internal/webhook"
)

const deliveryColumns = "id, webhook_id, kind, happened_at, link_id, version, domain, link_key, actor, after_visit, last_visit, " +
	"state, due_at, changed_at, attempts, status, problem"

const inState = " FROM webhook_deliveries WHERE webhook_id = ? AND state = ?"

func deliveriesTable() table { return table{"webhook_deliveries", "id", deliveryColumns} }

func deliveryRow(d *webhook.Delivery) []value {
	return []value{
		d.ID, d.Endpoint, int64(d.Kind), micros(d.At), int64(d.Link), d.Version, d.Domain, d.Key, d.Actor, d.AfterVisit, d.LastVisit,
		string(d.State), micros(d.DueAt), micros(d.ChangedAt), d.Attempts, d.Status, d.Problem,
	}
}

func scanDelivery(rows *sql.Rows) (*webhook.Delivery, error) {
	d := &webhook.Delivery{}
	return d, rows.Scan(&d.ID, &d.Endpoint, &d.Kind, timeColumn{&d.At}, &d.Link, &d.Version, &d.Domain, &d.Key, &d.Actor, &d.AfterVisit, &d.LastVisit,
		&d.State, timeColumn{&d.DueAt}, timeColumn{&d.ChangedAt}, &d.Attempts, &d.Status, &d.Problem)
}

// AddDelivery stores one.
func (s *Store) AddDelivery(ctx context.Context, d *webhook.Delivery) error {
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		_, err := tx.insert(ctx, deliveriesTable(), tx.ignoreConflicts(deliveriesTable()), deliveryRow(d))
		return err
	})
}

// DueDeliveries returns pending ones, the longest due first.
func (s *Store) DueDeliveries(ctx context.Context, endpoint string, limit int) ([]*webhook.Delivery, error) {
	due, err := collect(ctx, s.reader, scanDelivery, "SELECT "+deliveryColumns+inState+" AND due_at <= ? ORDER BY due_at, version LIMIT ?",
		endpoint, string(webhook.Pending), s.now().UnixMicro(), limit)
	return due, s.dialect.failure(err)
}

// Deliveries returns those in a state, or in any for "", the last changed first.
func (s *Store) Deliveries(ctx context.Context, endpoint string, state webhook.State, limit int) ([]*webhook.Delivery, error) {
	var where conditions
	if where.add("webhook_id = ?", endpoint); state != "" {
		where.add("state = ?", string(state))
	}
	list, err := collect(ctx, s.reader, scanDelivery,
		"SELECT "+deliveryColumns+" FROM webhook_deliveries"+where.sql()+" ORDER BY changed_at DESC LIMIT ?", append(where.args, limit)...)
	return list, s.dialect.failure(err)
}

// CountDeliveries counts those in a state.
func (s *Store) CountDeliveries(ctx context.Context, endpoint string, state webhook.State) (int64, error) {
	n, err := first(ctx, s.reader, scalar[int64], "SELECT COUNT(*)"+inState, endpoint, string(state))
	return n, s.dialect.failure(err)
}

// TrimDeliveries removes those with the earliest DueAt until keep are left in the state.
func (s *Store) TrimDeliveries(ctx context.Context, endpoint string, state webhook.State, keep int64) (removed int64, err error) {
	// Only what lies beyond the newest is chosen, so processes that trim at once choose the same.
	excess, err := collect(ctx, s.reader, scalar[int64], "SELECT id"+inState+" ORDER BY due_at DESC, version DESC, id DESC LIMIT ? OFFSET ?",
		endpoint, string(state), maxTrim, keep)
	for ids := range slices.Chunk(numbers(excess), maxInList) {
		var n int64
		err := s.withWebhook(ctx, endpoint, func(ctx context.Context, tx *transaction, e *webhook.Endpoint) (err error) {
			n, err = tx.exec(ctx, "DELETE FROM webhook_deliveries WHERE id IN "+marks(len(ids))+" AND state = ?", append(ids, string(state))...)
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
	return removed, s.dialect.failure(err)
}

// maxTrim bounds the IDs that one trim holds in memory.
const maxTrim = 1_000_000

// RetryDeliveries makes every one that has not been delivered due, and ends the endpoint's pause.
func (s *Store) RetryDeliveries(ctx context.Context, endpoint string) error {
	waiting, err := collect(ctx, s.reader, scalar[int64],
		"SELECT id FROM webhook_deliveries WHERE webhook_id = ? AND state <> ? AND attempts > 0 AND kind <> ? LIMIT ?",
		endpoint, string(webhook.Delivered), int64(webhook.Tested), maxTrim)
	if err != nil {
		return s.dialect.failure(err)
	}
	for ids := range slices.Chunk(numbers(waiting), maxInList) {
		err := s.withWebhook(ctx, endpoint, func(ctx context.Context, tx *transaction, _ *webhook.Endpoint) error {
			_, err := tx.exec(ctx, "UPDATE webhook_deliveries SET state = ?, due_at = happened_at WHERE state <> ? AND id IN "+marks(len(ids)),
				append([]value{string(webhook.Pending), string(webhook.Delivered)}, ids...)...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.withWebhook(ctx, endpoint, func(_ context.Context, _ *transaction, e *webhook.Endpoint) error {
		if e.Failures > 0 {
			e.FreeAt = time.Time{}
		}
		return nil
	})
}

// sweepDeliveries removes those of endpoints that are gone.
func (s *Store) sweepDeliveries(ctx context.Context) error {
	gone, err := collect(ctx, s.reader, scalar[string], "SELECT DISTINCT webhook_id FROM webhook_deliveries WHERE webhook_id NOT IN (SELECT id FROM webhooks)")
	for _, id := range gone {
		if err == nil {
			err = deleteWhere[int64](ctx, s, "webhook_deliveries", "id", "webhook_id = ?", id)
		}
	}
	return err
}
