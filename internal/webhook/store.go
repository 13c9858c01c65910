package webhook

import (
	"context"
	"time"

	"pith/internal/account/audit"
	"pith/internal/analytics/click"
	"pith/internal/analytics/reports"
	"pith/internal/link"
)

// Store keeps endpoints and deliveries. It queues each change to a link itself, in the change's
// transaction, for every endpoint that wants it.
type Store interface {
	// Webhooks returns the endpoints, oldest first.
	Webhooks(ctx context.Context) ([]*Endpoint, error)
	// ChangeWebhooks stores the endpoints that change returns. The result applies in every process
	// by the time it returns. It may call change more than once. Removing an endpoint removes its
	// deliveries.
	ChangeWebhooks(ctx context.Context, change func([]*Endpoint) ([]*Endpoint, error), entries ...audit.Entry) error

	// LeaseEndpoint leases a free endpoint by setting its FreeAt to until. It returns nil if the
	// endpoint was not free.
	LeaseEndpoint(ctx context.Context, endpoint string, until time.Time) (*Endpoint, error)
	// EndTurn saves the tried deliveries that still exist, and removes the void ones. If the turn
	// taken with until is still held, it also saves e's FreeAt and Failures.
	EndTurn(ctx context.Context, e *Endpoint, until time.Time, tried, void []*Delivery) error
	// QueueClicks adds batches that follow the endpoint's LastVisit, and advances LastVisit. It
	// does nothing if LastVisit has changed since it was read.
	QueueClicks(ctx context.Context, batches []*Delivery) error
	AddDelivery(ctx context.Context, d *Delivery) error
	// DueDeliveries returns the pending deliveries that are due, the most overdue first.
	DueDeliveries(ctx context.Context, endpoint string, limit int) ([]*Delivery, error)
	// Deliveries returns the deliveries in a state, or in any state for "", most recently changed
	// first.
	Deliveries(ctx context.Context, endpoint string, state State, limit int) ([]*Delivery, error)
	CountDeliveries(ctx context.Context, endpoint string, state State) (int64, error)
	// TrimDeliveries removes the deliveries with the earliest DueAt until keep are left in the
	// state. Pending ones that it removes count as Dropped.
	TrimDeliveries(ctx context.Context, endpoint string, state State, keep int64) (removed int64, err error)
	// RetryDeliveries makes pending and failed deliveries due, except test events, and ends the
	// endpoint's pause.
	RetryDeliveries(ctx context.Context, endpoint string, entries ...audit.Entry) error

	Link(ctx context.Context, id link.ID) (*link.Link, error)
	Events(ctx context.Context, id link.ID, after, upTo int64, oldestFirst bool, limit int) ([]link.Event, error)
	// Conversion returns nil for one that is no longer stored.
	Conversion(ctx context.Context, of link.ID, id int64) (*click.Visit, error)
	LastVisitID(ctx context.Context) (int64, error)
	VisitsByID(ctx context.Context, scope reports.Scope, f click.Filter, after, upTo int64) ([]*click.Visit, error)
	reports.ExternalIDSource
}
