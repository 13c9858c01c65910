package health

import (
	"cmp"
	"context"
	"time"

	"pith/internal/base/panics"
)

const (
	// maxTurns is how many hosts one process works on at once.
	maxTurns = 32
	// lease outlasts the longest turn: turnLength, and then one URL with its canaries and the pause.
	lease = time.Minute
	// lookEvery is how often a process with turns under way looks for more.
	lookEvery = 200 * time.Millisecond
	// stopGrace is how long a stop waits for the database.
	stopGrace = 2 * time.Second
)

// Work takes turns at hosts until none is free and has jobs, or ctx ends. Any number of processes may call it.
func (s *Service) Work(ctx context.Context) (failure error) {
	ended := make(chan error, maxTurns)
	tick := time.NewTicker(lookEvery)
	defer tick.Stop()
	for busy := 0; ; {
		if failure == nil && ctx.Err() == nil && busy < maxTurns {
			until := s.now().Add(lease)
			var hosts []*Host
			leasing, cancel := withStopGrace(ctx) // or a lease stored as ctx ended would keep its hosts from the next process
			hosts, failure = s.Store.LeaseHosts(leasing, maxTurns-busy, until)
			cancel()
			for _, h := range hosts {
				go func() { ended <- panics.Catch(func() error { return s.takeTurn(ctx, h, until) }) }()
			}
			busy += len(hosts)
		}
		if busy == 0 {
			return cmp.Or(ctx.Err(), failure)
		}
		select {
		case err := <-ended:
			failure, busy = cmp.Or(failure, err), busy-1
		case <-tick.C:
		}
		for ; len(ended) > 0; busy-- {
			failure = cmp.Or(failure, <-ended)
		}
	}
}

// withStopGrace returns a context for a write that must not be lost at a stop. It outlasts ctx by stopGrace, and
// never outlasts a lease.
func withStopGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease)
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })
	return longer, func() {
		forget()
		cancel()
	}
}
