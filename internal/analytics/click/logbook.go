package click

import (
	"context"
	"iter"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/services"
)

// LogbookStore is where a Logbook reads and erases.
type LogbookStore interface {
	Records
	CountVisits(ctx context.Context, q VisitQuery) (int64, error)
	// EraseClicks removes a link's visits and roll-ups, zeroes its counts, and returns what they came to.
	EraseClicks(ctx context.Context, id link.ID) (int64, error)
	// EraseMisses removes the visits to unknown keys from every roll-up, and returns their number.
	EraseMisses(ctx context.Context) (int64, error)
}

// Logbook reads visits by their place in a list, and erases them.
type Logbook struct {
	Store LogbookStore
}

// Visits counts the visits that q selects, and yields a window of any size onto them, newest first.
func (b Logbook) Visits(ctx context.Context, q VisitQuery, w link.Window) (int64, iter.Seq2[*Visit, error], error) {
	total, err := b.Store.CountVisits(ctx, q)
	return total, func(yield func(*Visit, error) bool) {
		left := min(w.Limit, total-w.Skip)
		if left <= 0 {
			return
		}
		q, skip := q, w.Skip
		q.Limit = int(min(skip+left, longPage))
		for v, err := range allVisits(ctx, b.Store, q) {
			if skip--; skip >= 0 && err == nil {
				continue
			}
			if left--; !yield(v, err) || left == 0 {
				return
			}
		}
	}, err
}

// EraseClicks forgets a link's clicks and returns their number. A limit does not get them back, and
// the domain's totals keep them, as after a purge.
func (b Logbook) EraseClicks(ctx context.Context, links *services.Links, actor account.Actor, ref link.Ref) (int64, error) {
	if err := actor.Need(account.Write); err != nil {
		return 0, err
	}
	l, err := links.Get(ctx, actor, ref)
	if err != nil {
		return 0, err
	}
	if !actor.Manages(l.Owner) {
		return 0, fault.New(fault.Forbidden, "", "only the link's owner or an admin can erase its visits")
	}
	return b.Store.EraseClicks(ctx, l.ID)
}

// EraseMisses forgets the visits to unknown keys, on every domain, and returns their number.
func (b Logbook) EraseMisses(ctx context.Context, actor account.Actor) (int64, error) {
	if err := actor.Need(account.Administer); err != nil {
		return 0, err
	}
	return b.Store.EraseMisses(ctx)
}
