package linkimport

import (
	"context"
	"slices"

	"pith/internal/base/limit"
	"pith/internal/link"
)

// add prepares a new link for its commit.
func (b *batch) add(ctx context.Context, a *pendingRow, free []string, takes link.Takes) (err error) {
	l := a.want
	a.Status, a.Result.Keys, a.Result.URL = Added, free, l.URL
	if b.stopped = b.charge(ctx); b.stopped != nil {
		return nil //nolint:nilerr // it ends the call, and is not the row's fault
	}
	if b.mode.DryRun {
		return b.previewReuse(ctx, a)
	}
	if a.Clicks != nil {
		l.ImportedClicks, l.Clicks, l.FreeClicks = *a.Clicks, *a.Clicks, *a.Clicks
	}
	if len(free) == 0 {
		a.item, err = b.creation.Prepare(ctx, l, takes, a.claim)
		return err
	}
	l.Key, l.Aliases = free[0], slices.Clone(free[1:])
	a.item, err = b.creation.Prepare(ctx, l, takes)
	return err
}

// previewReuse gives a dry run the result that a commit would have: with hash keys, equal rows that
// have no key share one link.
func (b *batch) previewReuse(ctx context.Context, a *pendingRow) error {
	if a.want.Key != "" {
		return nil
	}
	exists, shared, err := b.creation.Preview(ctx, a.want)
	if exists || shared != nil && b.mode.Count(string(shared[:])) > 1 {
		a.Status = Unchanged
	}
	return err
}

// charge counts one new link: against the rate limits or, in a dry run, against the mode's Headroom.
func (b *batch) charge(ctx context.Context) error {
	switch a := b.mode.Headroom; {
	case !b.mode.DryRun:
		return b.Creator.Limits.Charge(ctx, b.actor, 1)
	case a == nil:
	case a.Left == 0:
		return limit.Refusal("new links", a.Rate.TimeFor(1))
	default:
		a.Left--
	}
	return nil
}
