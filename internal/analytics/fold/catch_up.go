package fold

import (
	"context"
	"errors"
	"slices"

	"pith/internal/analytics/click"
	"pith/internal/link"
)

// Link returns once the link's totals include every click that the journal held at the call. It
// folds only the link's part of the journal, so it is quick even when there is a backlog.
func Link(ctx context.Context, store Store, id link.ID) error {
	return catchUp(ctx, store, func(l click.Label) bool { return l.Part != click.PartOf(id) })
}

// Journal is Link for every link.
func Journal(ctx context.Context, store Store) error {
	return catchUp(ctx, store, func(click.Label) bool { return false })
}

func catchUp(ctx context.Context, store Store, skip func(click.Label) bool) error {
	labels, err := labelsByPart(ctx, store)
	if err != nil {
		return err
	}
	labels = slices.DeleteFunc(labels, skip)
	for len(labels) > 0 {
		folder := Folder{Store: store, rest: labels}
		if err := folder.Fold(ctx); errors.Is(err, click.ErrUnreadable) {
			return nil // the rest is folded, and the regular fold reports this batch
		} else if err != nil {
			return err
		}
		// A pass ends early if another process folds one of its batches, so some may be left.
		current, err := store.JournalLabels(ctx, passBatches)
		if err != nil {
			return err
		}
		left := map[click.Label]bool{}
		for _, l := range current {
			left[l] = true
		}
		labels = slices.DeleteFunc(labels, func(l click.Label) bool { return !left[l] })
	}
	return nil
}
