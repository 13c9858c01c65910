package resolve

import (
	"context"
	"sync/atomic"
	"time"

	"pith/internal/link"
)

// vouchedFor leaves a little of the second within which a revocation must hold.
const vouchedFor = 900 * time.Millisecond

// mirror is a copy of something small, which is read again whole when the feed says so.
type mirror[T any] struct {
	value atomic.Pointer[T]
	// current is false while it may be out of date. Only the follower touches it.
	current bool
}

func (m *mirror[T]) get() T { return *m.value.Load() }

func (m *mirror[T]) settle(ctx context.Context, read func(context.Context) (T, error)) error {
	if m.current {
		return nil
	}
	value, err := read(ctx)
	if m.current = err == nil; m.current {
		m.value.Store(&value)
	}
	return err
}

func (r *Resolver) notice(keys ...string) {
	for _, key := range keys {
		switch key {
		case DomainsKey:
			r.domains.current = false
		case PolicyKey:
			r.policy.current = false
		case AccountsKey:
			r.accounts.Add(1)
		}
	}
}

func (r *Resolver) settle(ctx context.Context) error {
	if err := r.domains.settle(ctx, r.source.Domains); err != nil {
		return err
	}
	return r.policy.settle(ctx, r.source.Policy)
}

// Domains returns the domains as of the last poll.
func (r *Resolver) Domains(context.Context) (link.Domains, error) { return r.domains.get(), nil }

// Policy returns the policy as of the last poll.
func (r *Resolver) Policy(context.Context) (*link.Policy, error) { return r.policy.get(), nil }

// AccountsEpoch rises with every change to accounts. current is false unless it takes in all
// those that are a second old.
func (r *Resolver) AccountsEpoch() (epoch uint64, current bool) {
	began := r.feed.vouched.Load()
	return r.accounts.Load(), began != nil && time.Since(*began) < vouchedFor
}
