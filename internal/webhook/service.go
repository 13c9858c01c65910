package webhook

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"pith/internal/account"
	"pith/internal/account/audit"
	"pith/internal/base/fault"
	"pith/internal/base/outbound"
	"pith/internal/base/weburl"
)

const (
	// MaxEndpoints bounds the rows that one change adds to the outbox.
	MaxEndpoints = 20
	idLength     = 12
	maxURL       = 2048
)

// Options are the dependencies of a Service.
type Options struct {
	Store  Store
	Client *outbound.Client
	URLs   *weburl.Policy
	// Encode returns the request body for a message.
	Encode func(Message) ([]byte, error)
	Now    func() time.Time
}

// Service manages webhooks. Only admins may use it.
type Service struct{ o Options }

// NewService returns a Service. It does no I/O.
func NewService(o Options) *Service { return &Service{o} }

func (s *Service) now() time.Time { return s.o.Now().UTC().Truncate(time.Microsecond) }

// Endpoints returns all endpoints, oldest first.
func (s *Service) Endpoints(ctx context.Context, actor account.Actor) ([]*Endpoint, error) {
	if err := actor.Need(account.Administer); err != nil {
		return nil, err
	}
	all, err := s.o.Store.Webhooks(ctx)
	for _, e := range all {
		if err == nil {
			e.Backlog, err = s.o.Store.CountDeliveries(ctx, e.ID, Pending)
		}
	}
	return all, err
}

// Endpoint returns the endpoint with an ID.
func (s *Service) Endpoint(ctx context.Context, actor account.Actor, id string) (*Endpoint, error) {
	e, err := s.stored(ctx, actor, id)
	if err == nil {
		e.Backlog, err = s.o.Store.CountDeliveries(ctx, id, Pending)
	}
	return e, err
}

// stored is Endpoint without the Backlog, which can take long to count.
func (s *Service) stored(ctx context.Context, actor account.Actor, id string) (*Endpoint, error) {
	if err := actor.Need(account.Administer); err != nil {
		return nil, err
	}
	all, err := s.o.Store.Webhooks(ctx)
	if err != nil {
		return nil, err
	}
	return find(all, id)
}

func find(all []*Endpoint, id string) (*Endpoint, error) {
	if i := slices.IndexFunc(all, func(e *Endpoint) bool { return e.ID == id }); i >= 0 {
		return all[i], nil
	}
	return nil, fault.New(fault.NotFound, "", "there is no webhook %.40q", id)
}

// Add creates an endpoint, by default for DefaultEvents and with a new secret. The endpoint gets
// events for every change that begins after Add returns.
func (s *Service) Add(ctx context.Context, actor account.Actor, f Fields) (*Endpoint, error) {
	if f.Secret == nil {
		f.Secret = new("")
	}
	if f.URL == nil {
		f.URL = new("")
	}
	apply, err := s.prepare(ctx, actor, f)
	if err != nil {
		return nil, err
	}
	e := &Endpoint{ID: strings.ToLower(rand.Text()[:idLength]), CreatedAt: s.now()}
	apply(e)
	return e, s.o.Store.ChangeWebhooks(ctx, func(all []*Endpoint) ([]*Endpoint, error) {
		if len(all) >= MaxEndpoints {
			return nil, fault.New(fault.Conflict, "", "there can be at most %d webhooks; remove one first", MaxEndpoints)
		}
		return append(all, e), nil
	}, actor.Did(audit.WebhookAdd).On(e.ID).With("events", e.Events.Names()...))
}

// Edit changes an endpoint. Pending deliveries go to its new URL, signed with its new secret.
func (s *Service) Edit(ctx context.Context, actor account.Actor, id string, f Fields) (*Endpoint, error) {
	apply, err := s.prepare(ctx, actor, f)
	if err != nil {
		return nil, err
	}
	before, err := s.stored(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	after := *before
	apply(&after)
	err = s.o.Store.ChangeWebhooks(ctx, func(all []*Endpoint) ([]*Endpoint, error) {
		e, err := find(all, id)
		if err == nil {
			apply(e)
		}
		return all, err
	}, withChanges(actor.Did(audit.WebhookEdit), before, &after))
	if err != nil {
		return nil, err
	}
	return s.Endpoint(ctx, actor, id)
}

// withChanges adds to an audit entry how an endpoint changes. A URL can hold a secret, so it is only named.
func withChanges(e audit.Entry, before, after *Endpoint) audit.Entry {
	if after.Events != before.Events {
		e = e.With("events", after.Events.Names()...)
	}
	if after.Disabled != before.Disabled {
		e = e.With("disabled", strconv.FormatBool(after.Disabled))
	}
	var changed audit.Changed
	changed.Note("url", after.URL != before.URL)
	changed.Note("secret", after.Secret != before.Secret)
	return e.On(before.ID).WithChanged(changed)
}

// Remove deletes an endpoint, with its backlog and its log.
func (s *Service) Remove(ctx context.Context, actor account.Actor, id string) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	return s.o.Store.ChangeWebhooks(ctx, func(all []*Endpoint) ([]*Endpoint, error) {
		gone, err := find(all, id)
		return slices.DeleteFunc(all, func(e *Endpoint) bool { return e == gone }), err
	}, actor.Did(audit.WebhookRemove).On(id))
}
