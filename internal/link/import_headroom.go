package link

import (
	"context"
	"math"

	"pith/internal/account"
	"pith/internal/base/limit"
)

// Headroom is how many new links the rate limits leave an actor at present.
type Headroom struct {
	Left int64 // math.MaxInt64 with no limit
	// Rate is the limit that leaves the fewest.
	Rate limit.Rate
}

// Headroom uses none of what it returns.
func (s *Service) Headroom(ctx context.Context, actor account.Actor) Headroom {
	least := Headroom{Left: math.MaxInt64}
	for _, q := range s.limits.quotas(actor) {
		if left := s.limits.Left(ctx, q); left < least.Left {
			least = Headroom{left, q.Rate}
		}
	}
	return least
}

// charge counts one new link: against the rate limits or, in a dry run, against the mode's Headroom.
func (b *importing) charge(ctx context.Context) error {
	switch a := b.mode.Headroom; {
	case !b.mode.DryRun:
		return b.limits.charge(ctx, b.actor, 1)
	case a == nil:
	case a.Left == 0:
		return limit.Refusal("new links", a.Rate.TimeFor(1))
	default:
		a.Left--
	}
	return nil
}
