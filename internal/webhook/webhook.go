// Package webhook tells other services about links and clicks. An event waits in an outbox that is
// written with the change, and is sent, signed as Standard Webhooks, until it has been accepted.
package webhook

import (
	"context"
	"slices"
	"strings"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// Events is a set of kinds of event. The numbers are stored.
type Events uint8

// The kinds of event.
const (
	Created Events = 1 << iota
	Edited
	Deleted
	Clicked
	Tested // sent on request, and not subscribed to

	LinkEvents = Created | Edited | Deleted
	AllEvents  = LinkEvents | Clicked
)

func eventNames() []string {
	return []string{"link.created", "link.edited", "link.deleted", "link.clicked", "webhook.test"}
}

// ParseEvents reads the names of at least one kind that can be subscribed to.
func ParseEvents(names []string) (set Events, err error) {
	known := AllEvents.Names()
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return 0, fault.Bad("events", "%.40q is not one of %s", name, AllEvents)
		}
		set |= 1 << i
	}
	if set == 0 {
		return 0, fault.Bad("events", "must name at least one of %s", AllEvents)
	}
	return set, nil
}

// Names undoes ParseEvents.
func (e Events) Names() (names []string) {
	for i, name := range eventNames() {
		if e&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (e Events) String() string { return strings.Join(e.Names(), ", ") }

// Endpoint is a receiver, and how it has been doing.
type Endpoint struct {
	ID        string
	URL       string
	Secret    string
	Events    Events
	Disabled  bool
	CreatedAt time.Time

	// LastVisit is the ID up to which visits have been put into batches.
	LastVisit int64
	// FreeAt ends a node's turn at the endpoint, or the pause after a failure.
	FreeAt time.Time
	// Failures counts the turns in a row in which nothing was accepted, or the receiver asked Pith to stop.
	Failures int
	// Dropped counts the deliveries that the backlog had no room for.
	Dropped int64
	// Backlog is not stored: the Service counts it.
	Backlog int64
}

// Wants returns the events that are queued for the endpoint.
func (e *Endpoint) Wants() Events {
	if e.Disabled {
		return 0
	}
	return e.Events
}

// Event says what happened, but holds no destination and nothing of a visitor. Those are read from
// the link's history or from the visits when it is sent, so a purge leaves no copy behind.
type Event struct {
	Kind Events
	At   time.Time

	Link        link.ID
	Version     int64
	Domain, Key string
	Actor       string

	// A batch of clicks is the visits with IDs in (AfterVisit, LastVisit].
	AfterVisit, LastVisit int64
}

// ChangeOf returns the event for a link that was old, or nil, and is now l.
func ChangeOf(old, l *link.Link, actor string, at time.Time) Event {
	e := Event{Kind: Edited, At: at, Link: l.ID, Version: l.Version, Domain: l.Domain, Key: l.Key, Actor: actor}
	switch {
	case l.Deleted():
		e.Kind = Deleted
	case old == nil || old.Deleted():
		e.Kind = Created
	}
	return e
}

// State says how far a delivery has come.
type State string

// The states.
const (
	Pending   State = "pending"
	Delivered State = "delivered"
	Failed    State = "failed"
)

// States lists them.
func States() []State { return []State{Pending, Delivered, Failed} }

// Delivery is one event for one endpoint: a row of the outbox, and then of the log.
type Delivery struct {
	ID       int64
	Endpoint string
	Event
	State State
	// DueAt is the time of the next attempt, or of the last if there will be no other.
	DueAt     time.Time
	ChangedAt time.Time
	Attempts  int
	// Status and Problem are of the last attempt. Nothing else of the answer is kept, since it could repeat the request.
	Status  int
	Problem string
}

// Store keeps endpoints and deliveries. It queues each change to a link itself, in the change's
// transaction, for every endpoint that wants it.
type Store interface {
	// Webhooks returns the endpoints, oldest first.
	Webhooks(ctx context.Context) ([]*Endpoint, error)
	// ChangeWebhooks stores what change makes of the endpoints, and by its return every process
	// heeds that. It may call change more than once. An endpoint's deliveries go with it.
	ChangeWebhooks(ctx context.Context, change func([]*Endpoint) ([]*Endpoint, error)) error

	// TakeTurn moves the endpoint's FreeAt to until, and returns the endpoint if it was free.
	TakeTurn(ctx context.Context, endpoint string, until time.Time) (*Endpoint, error)
	// EndTurn saves the deliveries that still exist, and removes the void ones. If the turn that
	// was to last until then is still on, it saves e's FreeAt and Failures.
	EndTurn(ctx context.Context, e *Endpoint, until time.Time, tried, void []*Delivery) error
	// QueueClicks adds batches that follow the endpoint's LastVisit and moves it on, unless it has moved.
	QueueClicks(ctx context.Context, batches []*Delivery) error
	AddDelivery(ctx context.Context, d *Delivery) error
	// DueDeliveries returns pending ones, the longest due first.
	DueDeliveries(ctx context.Context, endpoint string, limit int) ([]*Delivery, error)
	// Deliveries returns those in a state, or in any for "", the last changed first.
	Deliveries(ctx context.Context, endpoint string, state State, limit int) ([]*Delivery, error)
	CountDeliveries(ctx context.Context, endpoint string, state State) (int64, error)
	// TrimDeliveries removes those with the earliest DueAt until keep are left in the state. Pending
	// ones count as Dropped.
	TrimDeliveries(ctx context.Context, endpoint string, state State, keep int64) (removed int64, err error)
	// RetryDeliveries makes every one that has not been delivered due, and ends the endpoint's pause.
	RetryDeliveries(ctx context.Context, endpoint string) error

	Link(ctx context.Context, id link.ID) (*link.Link, error)
	Events(ctx context.Context, id link.ID, after, upTo int64, oldestFirst bool, limit int) ([]link.Event, error)
	LastVisitID(ctx context.Context) (int64, error)
	VisitsByID(ctx context.Context, scope click.Scope, after, upTo int64) ([]*click.Visit, error)
}
