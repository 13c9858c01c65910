package webhook

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pith/internal/base/panics"
)

const (
	// turnLength is how long a turn lasts if its node dies without ending it.
	turnLength = time.Minute
	// sendingTime is how long into a turn new requests may start.
	sendingTime = 10 * time.Second
	savingTime  = 5 * time.Second
	turnSize    = 256
	// senders is the most concurrent requests to one receiver.
	senders = 4
	// After a turn in which nothing was accepted, the endpoint backs off exponentially from
	// firstPause to longestPause.
	firstPause   = time.Second
	longestPause = time.Minute
)

// work takes turns at an endpoint for as long as something is due.
func (d *Dispatcher) work(ctx context.Context, endpoint string) (err error) {
	for more := true; more && ctx.Err() == nil; {
		if more, err = d.takeTurn(ctx, endpoint); err != nil {
			return err
		}
	}
	return nil
}

// turn is one node's exclusive lease on an endpoint, and the results of the attempts made under it.
type turn struct {
	*Dispatcher
	endpoint *Endpoint
	began    time.Time

	mu          sync.Mutex
	tried, void []*Delivery
	// gone is set by a 410, and quietUntil by a Retry-After. Either stops every sender.
	gone       bool
	quietUntil time.Time
}

func (d *Dispatcher) takeTurn(ctx context.Context, endpoint string) (more bool, err error) {
	// Read first, so that an idle endpoint costs no write.
	if due, err := d.o.Store.DueDeliveries(ctx, endpoint, 1); len(due) == 0 {
		return false, err
	}
	until := d.now().Add(turnLength)
	// Ignore cancellation here: a shutdown must not leave a turn taken and never ended.
	taking, cancel := context.WithTimeout(context.WithoutCancel(ctx), savingTime)
	defer cancel()
	e, err := d.o.Store.LeaseEndpoint(taking, endpoint, until)
	if e == nil {
		return false, err
	}
	t := &turn{Dispatcher: d, endpoint: e, began: time.Now()}
	err = t.sendDue(ctx)
	t.scheduleNext(err)

	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), savingTime)
	defer cancel()
	if t.gone { // before the turn ends, so that no node begins another
		d.log.Warn("a webhook's receiver answered 410, which disables it; enable it with pith webhook edit", "webhook", e.ID)
		err = errors.Join(err, d.disable(saving, e))
	}
	if err := d.o.Store.EndTurn(saving, e, until, t.tried, t.void); err != nil {
		return false, err
	}
	return e.Failures == 0, err
}

// sendDue sends the due deliveries. All of a link's events go to one sender, so that they arrive in
// order unless one fails.
func (t *turn) sendDue(ctx context.Context) error {
	due, err := t.o.Store.DueDeliveries(ctx, t.endpoint.ID, turnSize)
	if err != nil {
		return err
	}
	var shares [senders][]*Delivery
	for _, d := range due {
		i := (int64(d.Link) + d.AfterVisit/batchVisits) % senders
		shares[i] = append(shares[i], d)
	}
	var group errgroup.Group
	for _, share := range shares {
		group.Go(func() error { return panics.Catch(func() error { return t.send(ctx, share) }) })
	}
	return group.Wait()
}

// send stops at the first failure, so a dead receiver gets only a few requests per turn, whatever
// the backlog.
func (t *turn) send(ctx context.Context, share []*Delivery) error {
	for _, d := range share {
		if time.Since(t.began) > sendingTime || t.toldToStop() {
			break
		}
		m, err := t.compose(ctx, d.Event)
		if err == nil && m.void() {
			t.note(&t.void, d)
			continue
		}
		var pause time.Duration
		if err == nil {
			pause, err = t.attempt(ctx, t.endpoint, d, m)
		}
		if err != nil {
			return err
		}
		if t.note(&t.tried, d); d.State != Delivered {
			t.refused.Add(1)
			t.noteRefusal(d, pause)
			break
		}
		t.accepted.Add(1)
	}
	return nil
}

func (t *turn) note(list *[]*Delivery, d *Delivery) {
	t.mu.Lock()
	defer t.mu.Unlock()
	*list = append(*list, d)
}

// noteRefusal records a 410 or a Retry-After, which apply to the whole endpoint.
func (t *turn) noteRefusal(d *Delivery, pause time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.gone = t.gone || d.Status == statusGone
	if until := d.ChangedAt.Add(pause); pause > 0 && until.After(t.quietUntil) {
		t.quietUntil = until
	}
}

func (t *turn) toldToStop() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.gone || !t.quietUntil.IsZero()
}

// scheduleNext sets when the endpoint's next turn may begin, and logs when it starts or stops
// failing.
func (t *turn) scheduleNext(localErr error) {
	e, refused := t.endpoint, func(d *Delivery) bool { return d.State != Delivered }
	switch e.FreeAt = t.now(); {
	case !t.toldToStop() && slices.ContainsFunc(t.tried, func(d *Delivery) bool { return d.State == Delivered }):
		if e.Failures > 0 {
			t.log.Info("a webhook works again", "webhook", e.ID)
		}
		e.Failures = 0
	case len(t.tried) > 0:
		if e.Failures++; e.Failures == 1 {
			t.log.Warn("a webhook failed, and will be tried again", "webhook", e.ID, "outcome", t.tried[slices.IndexFunc(t.tried, refused)].Outcome().String())
		}
		e.FreeAt = e.FreeAt.Add(backOff(firstPause, longestPause, 2, e.Failures))
		if t.quietUntil.After(e.FreeAt) {
			e.FreeAt = t.quietUntil
		}
	case localErr != nil:
		e.FreeAt = e.FreeAt.Add(firstPause)
	}
}
