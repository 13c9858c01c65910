// Package webhook notifies other services of link changes, clicks and conversions. Each event is
// written to an outbox in the same transaction as its change, then signed as in Standard Webhooks and sent, with
// retries.
package webhook

import (
	"slices"
	"strings"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// Events is a set of kinds of event. The numbers are stored.
type Events uint16

// The kinds of event.
const (
	Created Events = 1 << iota
	Edited
	Deleted
	Clicked
	Tested // sent on request, and not subscribed to
	Converted
	Broke
	Recovered

	Verdicts   = Broke | Recovered
	LinkEvents = Created | Edited | Deleted | Verdicts
	// DefaultEvents are for an endpoint that names none. They never grow, since its receiver may refuse a new kind.
	DefaultEvents = Created | Edited | Deleted | Clicked
	AllEvents     = DefaultEvents | Converted | Verdicts
)

func eventNames() []string {
	return []string{"link.created", "link.edited", "link.deleted", "link.clicked", "webhook.test", "conversion.created", "link.broken", "link.recovered"}
}

// ParseEvents reads the names of at least one kind that can be subscribed to.
func ParseEvents(names []string) (set Events, err error) {
	for _, name := range names {
		i := slices.Index(eventNames(), name)
		if i < 0 || AllEvents&(1<<i) == 0 {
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

// Endpoint is a receiver's settings and delivery status.
type Endpoint struct {
	ID        string
	URL       string
	Secret    string
	Events    Events
	Disabled  bool
	CreatedAt time.Time

	// LastVisit is the ID up to which visits have been put into batches.
	LastVisit int64
	// FreeAt is when the current node's turn (its lease on the endpoint) or the pause after a
	// failure ends.
	FreeAt time.Time
	// Failures counts the turns in a row in which nothing was accepted, or the receiver asked Pith to stop.
	// A failed test makes it at least 1.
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

// Event says what happened, but holds no destination and no visitor data. Those are read from the
// link's history or from the visits at sending time, so a purge leaves no copy behind.
type Event struct {
	Kind Events
	At   time.Time

	Link        link.ID
	Version     int64
	Domain, Key string
	Actor       string

	// A batch of clicks is the visits with IDs in (AfterVisit, LastVisit]. A conversion has the ID LastVisit.
	AfterVisit, LastVisit int64
}

// ChangeOf returns the event for a change from old to l. old is nil for a new link.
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

// VerdictOf returns the event, if any, for a link that has become broken or has ceased to be. A link that was
// stopped, or that is no longer checked, has not recovered. actor is "" for a check.
func VerdictOf(old, l *link.Link, actor string, at time.Time) []Event {
	e := Event{At: at, Link: l.ID, Version: l.Version, Domain: l.Domain, Key: l.Key, Actor: actor}
	switch {
	case old == nil || (old.Health == link.Broken) == (l.Health == link.Broken):
		return nil
	case l.Health == link.Broken:
		e.Kind = Broke
	case len(l.PlacesInUse(at)) > 0:
		e.Kind = Recovered
	default:
		return nil
	}
	return []Event{e}
}

// ConversionOf returns the event for a conversion that has been stored.
func ConversionOf(v *click.Visit) Event {
	return Event{Kind: Converted, At: v.At, Link: v.Link, AfterVisit: v.ID - 1, LastVisit: v.ID}
}

// State is the status of a delivery.
type State string

// The states.
const (
	Pending   State = "pending"
	Delivered State = "delivered"
	Failed    State = "failed"
)

// States returns all the states.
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
	// Status and Problem describe the last attempt. Nothing else of the response is stored, since
	// it could echo the request.
	Status  int
	Problem string
}
