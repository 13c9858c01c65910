package webhook

import (
	"context"
	"slices"
	"time"

	"pith/internal/account"
	"pith/internal/account/audit"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// Deliveries returns an endpoint's latest deliveries in a state, or in any state for "".
func (s *Service) Deliveries(ctx context.Context, actor account.Actor, id string, state State, limit int) ([]*Delivery, error) {
	if _, err := s.stored(ctx, actor, id); err != nil {
		return nil, err
	}
	if state != "" && !slices.Contains(States(), state) {
		return nil, fault.Bad("state", "must be pending, delivered or failed")
	}
	if err := link.CheckPage(limit); err != nil {
		return nil, err
	}
	return s.o.Store.Deliveries(ctx, id, state, limit)
}

// Retry makes an endpoint's pending and failed deliveries due at once, except test events.
func (s *Service) Retry(ctx context.Context, actor account.Actor, id string) (*Endpoint, error) {
	_, err := s.stored(ctx, actor, id)
	if err == nil {
		err = s.o.Store.RetryDeliveries(ctx, id, actor.Did(audit.WebhookRetry).On(id).From(s.now()))
	}
	if err != nil {
		return nil, err
	}
	return s.Endpoint(ctx, actor, id)
}

// Test sends a test event, once, even to a disabled endpoint, and logs how it went.
func (s *Service) Test(ctx context.Context, actor account.Actor, id string) (*Delivery, error) {
	e, err := s.stored(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	d := NewDelivery(id, Event{Kind: Tested, At: s.now(), Actor: actor.Owner})
	if _, err = s.attempt(ctx, e, d, Message{Event: d.Event}); err == nil {
		err = s.noteTest(ctx, e, d.State == Delivered)
	}
	if err == nil && d.Status == statusGone {
		err = s.disable(ctx, e)
	}
	if err != nil {
		return nil, err
	}
	d.Actor = "" // a test is never sent again, and the user may have been removed meanwhile
	return d, s.o.Store.AddDelivery(ctx, d)
}

// noteTest makes an endpoint count as failing, or as working, unless it has been given another URL meanwhile.
func (s *Service) noteTest(ctx context.Context, tested *Endpoint, accepted bool) error {
	return s.o.Store.ChangeWebhooks(ctx, func(all []*Endpoint) ([]*Endpoint, error) {
		for _, e := range all {
			switch {
			case e.ID != tested.ID || e.URL != tested.URL:
			case !accepted:
				e.Failures = max(e.Failures, 1)
			case e.Failures > 0:
				e.Failures, e.FreeAt = 0, time.Time{} // the pause was for a receiver that is back
			}
		}
		return all, nil
	})
}
