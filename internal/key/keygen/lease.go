package keygen

import (
	"context"
	"fmt"
	"time"

	"pith/internal/base/panics"
)

// leaseTimeout keeps a lost connection from blocking an issuer forever.
const leaseTimeout = 30 * time.Second

// lease is one call of Leaser. It belongs to the Sequence and not to a caller, since many callers
// may wait for it and any of them may give up.
type lease struct {
	done  chan struct{} // closed once block or err is set
	block *block
	err   error
}

// prefetch starts to lease the block that follows b.
func (s *Sequence) prefetch(is *issuer, b *block) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if is.current.Load() == b && is.pending == nil && s.open.Err() == nil {
		s.startLease(is)
	}
}

// replace waits until the issuer has a new block in place of the used one.
func (s *Sequence) replace(ctx context.Context, is *issuer, used *block, mayLease bool) error {
	l, err := s.leaseAfter(is, used, mayLease)
	if l == nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-l.done:
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if is.pending == l {
		is.current.Store(l.block)
		is.pending = nil
	}
	return l.err
}

// leaseAfter returns the lease to wait for, or nil if the used block is replaced already.
func (s *Sequence) leaseAfter(is *issuer, used *block, mayLease bool) (*lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case is.current.Load() != used:
		return nil, nil
	case is.pending != nil:
	case !mayLease:
		return nil, ErrSpent
	case s.open.Err() != nil:
		return nil, fmt.Errorf("counter %s is closed", s.counter)
	default:
		s.startLease(is)
	}
	return is.pending, nil
}

// startLease leases the issuer's next block in the background. The caller holds s.mu. Blocks start
// at one ID and double, so a short-lived process wastes few IDs.
func (s *Sequence) startLease(is *issuer) {
	l := &lease{done: make(chan struct{})}
	is.pending = l
	size := min(max(2*is.size, 1), s.blockCap)
	s.leasing.Go(func() {
		defer close(l.done)
		l.err = panics.Catch(func() (err error) {
			l.block, err = s.leaseBlock(size)
			return err
		})
		s.mu.Lock()
		defer s.mu.Unlock()
		if l.err != nil {
			// Only the current waiters get this error. The next caller starts a new lease.
			is.pending = nil
			return
		}
		is.size = size
	})
}

func (s *Sequence) leaseBlock(size int64) (*block, error) {
	ctx, cancel := context.WithTimeout(s.open, leaseTimeout)
	defer cancel()
	step := s.stride.step
	first, err := s.leaser.Lease(ctx, s.counter, s.floor, size*step)
	if err != nil {
		return nil, fmt.Errorf("lease IDs of counter %s: %w", s.counter, err)
	}
	if first < s.floor {
		return nil, fmt.Errorf("lease IDs of counter %s: got %d, below the floor of %d", s.counter, first, s.floor)
	}
	// No ID above maxID is issued, so clamping loses none, and the sums below cannot overflow.
	first = s.stride.align(min(first, maxID+1))
	b := &block{last: first + (size-1)*step, prefetchAt: -1}
	b.next.Store(first)
	if size > 1 {
		b.prefetchAt = first + size/2*step
	}
	return b, nil
}
