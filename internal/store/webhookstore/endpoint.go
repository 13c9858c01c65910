package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"pith/internal/webhook"
)

func webhooksTable() table {
	return table{"webhooks", "id", "id, url, secret, events, disabled, created_at, last_visit, free_at, failures, dropped"}
}

func webhookRow(e *webhook.Endpoint) []value {
	return []value{e.ID, e.URL, e.Secret, int64(e.Events), e.Disabled, micros(e.CreatedAt), e.LastVisit, micros(e.FreeAt), e.Failures, e.Dropped}
}

func scanWebhook(rows *sql.Rows) (*webhook.Endpoint, error) {
	e := &webhook.Endpoint{}
	return e, rows.Scan(&e.ID, &e.URL, &e.Secret, &e.Events, &e.Disabled, timeColumn{&e.CreatedAt}, &e.LastVisit, timeColumn{&e.FreeAt}, &e.Failures, &e.Dropped)
}

func (s session) webhooks(ctx context.Context, lock string) ([]*webhook.Endpoint, error) {
	return collect(ctx, s, scanWebhook, "SELECT "+webhooksTable().columns+" FROM webhooks ORDER BY created_at, id"+lock)
}

// Webhooks returns the endpoints, oldest first.
func (s *Store) Webhooks(ctx context.Context) ([]*webhook.Endpoint, error) {
	all, err := s.reader.webhooks(ctx, "")
	return all, s.dialect.failure(err)
}

// ChangeWebhooks stores what change makes of the endpoints.
func (s *Store) ChangeWebhooks(ctx context.Context, change func([]*webhook.Endpoint) ([]*webhook.Endpoint, error)) error {
	var removed bool
	err := s.write(ctx, func(ctx context.Context, tx *transaction) error {
		before, err := tx.webhooks(ctx, tx.forUpdate)
		if err != nil {
			return err
		}
		after, err := change(slices.Clone(before))
		if err != nil {
			return err
		}
		removed = len(after) < len(before)
		if err := tx.replaceWebhooks(ctx, before, after); err != nil {
			return err
		}
		_, err = tx.announce(ctx, nil) // so that a lost reply is settled, and the change not made twice
		return err
	})
	if err == nil {
		err = s.followWebhooks(context.WithoutCancel(ctx)) // if the process dies first, Tidy does it
	}
	if err == nil && removed {
		_ = s.sweepDeliveries(ctx) // Tidy finishes what this does not
	}
	return err
}

func (tx *transaction) replaceWebhooks(ctx context.Context, before, after []*webhook.Endpoint) (err error) {
	for _, e := range before {
		if slices.Contains(after, e) {
			err = tx.update(ctx, webhooksTable(), webhookRow(e))
		} else {
			_, err = tx.exec(ctx, "DELETE FROM webhooks WHERE id = ?", e.ID)
		}
		if err != nil {
			return err
		}
	}
	for _, e := range after {
		if !slices.Contains(before, e) && err == nil {
			_, err = tx.insert(ctx, webhooksTable(), "", webhookRow(e))
		}
	}
	return err
}

// lockWebhook returns nil if there is no such endpoint. Whoever changes its deliveries holds it first.
func (tx *transaction) lockWebhook(ctx context.Context, id string) (*webhook.Endpoint, error) {
	return first(ctx, tx.session, scanWebhook, "SELECT "+webhooksTable().columns+" FROM webhooks WHERE id = ?"+tx.forUpdate, id)
}

// withWebhook runs a transaction on an endpoint, if it exists, and saves it.
func (s *Store) withWebhook(ctx context.Context, id string, change func(context.Context, *transaction, *webhook.Endpoint) error) error {
	return s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
		e, err := tx.lockWebhook(ctx, id)
		if e == nil {
			return err
		}
		if err := change(ctx, tx, e); err != nil {
			return err
		}
		return tx.update(ctx, webhooksTable(), webhookRow(e))
	})
}

// TakeTurn returns the endpoint if it was free.
func (s *Store) TakeTurn(ctx context.Context, id string, until time.Time) (taken *webhook.Endpoint, err error) {
	err = s.withWebhook(ctx, id, func(_ context.Context, _ *transaction, e *webhook.Endpoint) error {
		if taken = nil; !e.Disabled && !e.FreeAt.After(s.now()) {
			e.FreeAt, taken = until, e
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return taken, nil
}

// EndTurn saves what came of a turn.
func (s *Store) EndTurn(ctx context.Context, held *webhook.Endpoint, until time.Time, tried, void []*webhook.Delivery) error {
	return s.withWebhook(ctx, held.ID, func(ctx context.Context, tx *transaction, e *webhook.Endpoint) error {
		if e.FreeAt.Equal(until) {
			e.FreeAt, e.Failures = held.FreeAt, held.Failures
		}
		for _, d := range tried {
			if err := tx.update(ctx, deliveriesTable(), deliveryRow(d)); err != nil {
				return err
			}
		}
		ids := make([]value, len(void))
		for i, d := range void {
			ids[i] = d.ID
		}
		return tx.execIn(ctx, "DELETE FROM webhook_deliveries WHERE id IN {list}", ids)
	})
}

// QueueClicks adds batches that follow the endpoint's LastVisit, unless another process has.
func (s *Store) QueueClicks(ctx context.Context, batches []*webhook.Delivery) error {
	rows := make([][]value, len(batches))
	for i, d := range batches {
		rows[i] = deliveryRow(d)
	}
	return s.withWebhook(ctx, batches[0].Endpoint, func(ctx context.Context, tx *transaction, e *webhook.Endpoint) (err error) {
		if e.LastVisit == batches[0].AfterVisit {
			e.LastVisit = batches[len(batches)-1].LastVisit
			_, err = tx.insert(ctx, deliveriesTable(), "", rows...)
		}
		return err
	})
}
