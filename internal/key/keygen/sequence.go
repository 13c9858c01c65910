package keygen

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

const (
	// maxID leaves half of int64 for leases that run past the end of a space.
	maxID int64 = 1 << 62

	issuerCount = 4
	maxBlock    = 2048
	// minBlocks is the minimum number of blocks in a key space, so that a restart wastes only a
	// small share of its IDs.
	minBlocks = 256
)

// Leaser keeps the highest leased ID of each counter.
type Leaser interface {
	// Lease reserves n consecutive IDs of the named counter, none below floor and all above every
	// ID leased before, and returns the first. It returns only once the lease is durable.
	Lease(ctx context.Context, counter string, floor, n int64) (first int64, err error)
}

// Sequence issues the IDs of one counter, each at most once, from blocks that it leases.
// It is safe for concurrent use, and takes no lock and makes no query for most IDs.
//
// Callers use the first issuer, and move to the next only under contention. A single caller
// therefore sees increasing IDs, with no gaps unless another process leases from the same counter.
type Sequence struct {
	leaser   Leaser
	counter  string
	floor    int64
	stride   stride
	blockCap int64
	issuers  [issuerCount]issuer

	mu      sync.Mutex // orders the start of a lease with Close, and guards the issuers' leases
	open    context.Context
	stop    context.CancelFunc
	leasing sync.WaitGroup
}

type issuer struct {
	current atomic.Pointer[block]
	pending *lease // the next block, being leased or ready
	size    int64  // of the last block leased
}

// block holds the IDs from next to last, a stride apart.
type block struct {
	next       atomic.Int64
	last       int64
	prefetchAt int64 // taking this ID starts the next lease; -1 for no prefetch
}

// errContended means that another caller took the ID first.
var errContended = errors.New("issuer is contended")

// NewSequence returns a Sequence of IDs from first up, which must be closed. It does no I/O.
func NewSequence(l Leaser, counter string, first int64) *Sequence {
	return newSequence(l, counter, max(first, 0), maxID, stride{step: 1})
}

// newSequence sizes its blocks for a space that ends at last.
func newSequence(l Leaser, counter string, first, last int64, by stride) *Sequence {
	s := &Sequence{leaser: l, counter: counter, floor: first, stride: by}
	s.blockCap = min(max((last-first)/by.step/minBlocks, 1), maxBlock)
	s.open, s.stop = context.WithCancel(context.Background())
	return s
}

// Next returns an unused ID. If a lease fails it returns the error, and the next call tries again.
func (s *Sequence) Next(ctx context.Context) (int64, error) { return s.nextUpTo(ctx, maxID) }

// Close cancels the pending leases and waits for them. Unused leased IDs are never issued.
func (s *Sequence) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.leasing.Wait()
}

// nextUpTo returns an unused ID at or below limit. If there is none, it returns ErrSpent and
// consumes no ID.
func (s *Sequence) nextUpTo(ctx context.Context, limit int64) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if s.floor > limit {
		return 0, ErrSpent
	}
	// An attempt is repeated only when another caller got an ID, so the loop is lock-free.
	for i := 0; ; i = (i + 1) % issuerCount {
		id, err := s.take(ctx, &s.issuers[i], limit, true)
		switch {
		case err == nil:
			return id, nil
		case errors.Is(err, ErrSpent):
			return s.takeLeftover(ctx, limit)
		case !errors.Is(err, errContended):
			return 0, err
		}
	}
}

// takeLeftover searches the blocks leased so far, once the counter itself has passed limit.
func (s *Sequence) takeLeftover(ctx context.Context, limit int64) (int64, error) {
	for i := 0; i < issuerCount; {
		id, err := s.take(ctx, &s.issuers[i], limit, false)
		switch {
		case errors.Is(err, ErrSpent):
			i++
		case !errors.Is(err, errContended):
			return id, err
		}
	}
	return 0, ErrSpent
}

// take returns the issuer's next ID, or ErrSpent if that is above limit or would need a new
// lease that mayLease forbids.
func (s *Sequence) take(ctx context.Context, is *issuer, limit int64, mayLease bool) (int64, error) {
	for {
		b := is.current.Load()
		if b != nil {
			id := b.next.Load()
			switch {
			case id > limit:
				return 0, ErrSpent
			case id > b.last: // used up
			case !b.next.CompareAndSwap(id, id+s.stride.step):
				return 0, errContended
			default:
				if id == b.prefetchAt && b.last < limit {
					s.prefetch(is, b)
				}
				return id, nil
			}
		}
		if err := s.replace(ctx, is, b, mayLease); err != nil {
			return 0, err
		}
	}
}
