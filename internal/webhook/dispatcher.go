package webhook

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"pith/internal/base/panics"
)

const (
	// batchVisits is the most clicks in one delivery.
	batchVisits = 100
	// batchesPerRound is the most click batches queued in one transaction.
	batchesPerRound = 1000
	// logLength is how many delivered events are kept for an endpoint.
	logLength = 1000
)

// Dispatcher sends the deliveries in the outbox. Any number of processes may each run one.
type Dispatcher struct {
	*Service
	backlog int64
	log     *slog.Logger

	// visibleVisit is the last visit ID as of the previous round. It lags by a round because a
	// sharded database can show an ID before its visit.
	visibleVisit int64
	// busy holds the IDs of the endpoints that have a worker. Each endpoint has its own worker, so
	// a slow one delays no other.
	busy    sync.Map
	workers sync.WaitGroup
	life    context.Context
	stop    context.CancelFunc

	accepted, refused atomic.Int64
}

// NewDispatcher returns a Dispatcher that keeps up to backlog deliveries for each endpoint. It must
// be closed.
func NewDispatcher(s *Service, backlog int64, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{Service: s, backlog: backlog, log: log}
	d.life, d.stop = context.WithCancel(context.Background())
	return d
}

// Close cancels the requests in progress, whose deliveries stay due. No Dispatch may run during or
// after the call.
func (d *Dispatcher) Close() {
	d.stop()
	d.workers.Wait()
}

// Attempts returns how many of this process's attempts have succeeded, and how many have not.
func (d *Dispatcher) Attempts() (accepted, refused int64) { return d.accepted.Load(), d.refused.Load() }

// Dispatch puts new clicks into batches, and starts to send what is due. It waits for no receiver.
// Only one call may run at a time.
func (d *Dispatcher) Dispatch(ctx context.Context) error {
	endpoints, err := d.o.Store.Webhooks(ctx)
	if err != nil || len(endpoints) == 0 {
		return err
	}
	for _, e := range endpoints {
		if e.Wants()&Clicked != 0 {
			err = errors.Join(err, d.queueClicks(ctx, e))
		}
		if e.Disabled || e.FreeAt.After(d.now()) {
			continue
		}
		if _, has := d.busy.LoadOrStore(e.ID, true); !has {
			d.workers.Go(func() {
				defer d.busy.Delete(e.ID)
				if err := panics.Catch(func() error { return d.work(d.life, e.ID) }); err != nil && d.life.Err() == nil {
					d.log.Warn("cannot work on a webhook's events; will try again", "webhook", e.ID, "error", err)
				}
			})
		}
	}
	if err == nil {
		d.visibleVisit, err = d.o.Store.LastVisitID(ctx)
	}
	return err
}

// queueClicks queues the endpoint's new visits in batches. Visit IDs follow commit order, so the
// stored visits already serve as an outbox and folding needs no extra write.
func (d *Dispatcher) queueClicks(ctx context.Context, e *Endpoint) error {
	var batches []*Delivery
	for after := e.LastVisit; after < d.visibleVisit && len(batches) < batchesPerRound; after += batchVisits {
		batches = append(batches, NewDelivery(e.ID, Event{Kind: Clicked, At: d.now(), AfterVisit: after, LastVisit: min(after+batchVisits, d.visibleVisit)}))
	}
	if len(batches) == 0 {
		return nil
	}
	return d.o.Store.QueueClicks(ctx, batches)
}

// Trim cuts each endpoint's backlog and delivery log down to their limits.
func (d *Dispatcher) Trim(ctx context.Context) error {
	endpoints, err := d.o.Store.Webhooks(ctx)
	for _, e := range endpoints {
		for state, keep := range map[State]int64{Pending: d.backlog, Failed: d.backlog, Delivered: logLength} {
			removed, failure := d.o.Store.TrimDeliveries(ctx, e.ID, state, keep)
			if err = errors.Join(err, failure); state == Pending && removed > 0 {
				d.log.Warn("dropped a webhook's oldest events, because --webhook-backlog was full", "webhook", e.ID, "dropped", removed)
			}
		}
	}
	return err
}
