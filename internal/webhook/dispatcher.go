package webhook

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
)

const (
	// batchVisits is the most clicks in one delivery.
	batchVisits = 100
	// batchesPerRound go into one transaction.
	batchesPerRound = 1000
	// logLength is how many delivered events are kept for an endpoint.
	logLength = 1000
)

// Dispatcher empties the outbox. Any number of processes may each run one.
type Dispatcher struct {
	*Service
	backlog int64
	log     *slog.Logger

	// settled is the last visit ID of the round before. A sharded database shows an ID before its visit.
	settled int64
	// busy holds the IDs of the endpoints that have a worker. Each has its own, so none waits for another.
	busy    sync.Map
	workers sync.WaitGroup
	life    context.Context
	stop    context.CancelFunc

	accepted, refused atomic.Int64
}

// NewDispatcher returns one that keeps up to backlog deliveries for each endpoint. It must be closed.
func NewDispatcher(s *Service, backlog int64, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{Service: s, backlog: backlog, log: log}
	d.life, d.stop = context.WithCancel(context.Background())
	return d
}

// Close cuts off the requests under way, which stay due. No Dispatch may be running or follow.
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
				d.work(d.life, e.ID)
			})
		}
	}
	if err == nil {
		d.settled, err = d.o.Store.LastVisitID(ctx)
	}
	return err
}

// queueClicks needs nothing of a fold: visits are numbered in the order of their commits, and so are an outbox already.
func (d *Dispatcher) queueClicks(ctx context.Context, e *Endpoint) error {
	var batches []*Delivery
	for after := e.LastVisit; after < d.settled && len(batches) < batchesPerRound; after += batchVisits {
		batches = append(batches, NewDelivery(e.ID, Event{Kind: Clicked, At: d.now(), AfterVisit: after, LastVisit: min(after+batchVisits, d.settled)}))
	}
	if len(batches) == 0 {
		return nil
	}
	return d.o.Store.QueueClicks(ctx, batches)
}

// Trim holds each endpoint's backlog and log to their bounds.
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
