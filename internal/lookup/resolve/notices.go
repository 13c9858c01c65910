package resolve

import (
	"context"
	"sync/atomic"
	"time"

	"pith/internal/link"
)

// maxAccountsLag is just under one second, the time within which a revocation must take effect.
const maxAccountsLag = 900 * time.Millisecond

// mirror is an in-memory copy of a small value. It is reloaded whole when the feed reports a
// change.
type mirror[T any] struct {
	value atomic.Pointer[T]
	// current is false while value may be out of date. Only the follower's goroutine uses it.
	current bool
}

func (m *mirror[T]) get() T { return *m.value.Load() }

func (m *mirror[T]) reloadStale(ctx context.Context, read func(context.Context) (T, error)) error {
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

func (r *Resolver) reloadStale(ctx context.Context) error {
	if err := r.domains.reloadStale(ctx, r.source.Domains); err != nil {
		return err
	}
	return r.policy.reloadStale(ctx, r.source.Policy)
}

// Domains returns the domains as of the last poll.
func (r *Resolver) Domains(context.Context) (link.Domains, error) { return r.domains.get(), nil }

// Policy returns the policy as of the last poll.
func (r *Resolver) Policy(context.Context) (*link.Policy, error) { return r.policy.get(), nil }

// AccountsEpoch returns a number that rises with every change to accounts. current is true only if
// the number reflects every change made more than a second ago.
func (r *Resolver) AccountsEpoch() (epoch uint64, current bool) {
	began := r.feed.caughtUpAt.Load()
	return r.accounts.Load(), began != nil && time.Since(*began) < maxAccountsLag
}
