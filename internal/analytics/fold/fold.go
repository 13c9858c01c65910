// Package fold moves clicks from the journal into blocks and counters.
package fold

import (
	"cmp"
	"context"
	"slices"

	"pith/internal/analytics/click"
	"pith/internal/base/yield"
)

const (
	// passBatches bounds the memory of a pass. A longer journal takes several.
	passBatches = 1 << 18
	// foldPage batches are read at a time.
	foldPage = 8
)

// Store holds the journal and the results of folding it.
type Store interface {
	// JournalLabels lists the journal in the order of writer and number.
	JournalLabels(ctx context.Context, limit int) ([]click.Label, error)
	// JournalBatches returns the labelled batches that still exist, in the same order.
	JournalBatches(ctx context.Context, labels []click.Label) ([]click.Batch, error)
	URLSource
	// FoldClicks removes the batches and stores their visits and counters, in one transaction. If
	// another process has removed any of the batches, it does nothing and returns false. It does
	// not retain load.
	FoldClicks(ctx context.Context, load *Load) (bool, error)
}

// All makes one pass over the journal, and moves its clicks into visits and counters. Any number
// of processes may run it at once: a process that finds a batch already folded stops, and leaves
// the rest to the other. An unreadable batch stays in the journal, and is reported after the rest
// is folded.
func All(ctx context.Context, store Store) error { return (&Folder{Store: store}).Fold(ctx) }

// Folder resumes an interrupted pass. If every pass restarted, a long traffic spike would starve
// the journal's last parts.
type Folder struct {
	Store Store
	rest  []click.Label
}

// Midway reports whether a pass was interrupted.
func (f *Folder) Midway() bool { return len(f.rest) > 0 }

// Fold finishes the interrupted pass if there is one, and otherwise makes a new pass.
func (f *Folder) Fold(ctx context.Context) (unreadable error) {
	if !f.Midway() {
		labels, err := labelsByPart(ctx, f.Store)
		if err != nil {
			return err
		}
		f.rest = labels
	}
	load := newLoad(yield.From(ctx))
	defer load.release()
	load.reserve(f.rest)
	for page := range slices.Chunk(f.rest, foldPage) {
		batches, err := f.Store.JournalBatches(ctx, page)
		if err != nil {
			return err
		}
		decoded, err := load.decode(ctx, f.Store, batches)
		if err != nil {
			return err
		}
		for i, b := range batches {
			if load.fullBefore(b.Part) {
				if folded, err := f.commit(ctx, load, f.rest[slices.Index(f.rest, b.Label):]); !folded {
					return err
				}
			}
			if decoded[i].err == nil {
				load.add(b.Label, decoded[i].records)
			}
			unreadable = cmp.Or(decoded[i].err, unreadable)
		}
	}
	_, err := f.commit(ctx, load, nil)
	return cmp.Or(err, unreadable)
}

// commit folds the batches gathered in load. On success, rest becomes the remainder of the pass.
func (f *Folder) commit(ctx context.Context, load *Load, rest []click.Label) (folded bool, err error) {
	if len(load.Batches) > 0 {
		folded, err = f.Store.FoldClicks(ctx, load)
		load.reset()
	}
	if folded {
		f.rest = rest
	} else if err == nil {
		f.rest = nil
	}
	return folded, err
}

// labelsByPart lists the batches of one pass, in the order in which they are folded.
func labelsByPart(ctx context.Context, store Store) ([]click.Label, error) {
	labels, err := store.JournalLabels(ctx, passBatches)
	slices.SortStableFunc(labels, func(a, b click.Label) int { return cmp.Compare(a.Part, b.Part) })
	return labels, err
}
