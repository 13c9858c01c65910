package link

import (
	"cmp"
	"context"
	"iter"
	"time"

	"pith/internal/account"
	"pith/internal/base/limit"
)

// The further orders of a Selection, which no cursor can follow.
const (
	ByURL       SortField = "url"
	ByTitle     SortField = "title"
	ByAllClicks SortField = "all_clicks" // people's and bots'
	ByChance    SortField = "chance"
)

// Selection is a Filter with the further conditions that clients of other shorteners set.
type Selection struct {
	Filter
	// A link must have one of AnyTag, none of NoTag, and not all of NotAllTags.
	AnyTag, NoTag, NotAllTags []string
	Unexpired, Unspent        bool
}

// Totals sum some links up.
type Totals struct {
	Links, Clicks, BotClicks int64
}

// Window is the part of a list that has Limit items after the first Skip.
type Window struct {
	Skip, Limit int64
}

// BrowseStore reads links by their place in a list, and sums them up.
type BrowseStore interface {
	// Browse may stop one link past MaxPageBytes.
	Browse(ctx context.Context, s Selection, order Sort, w Window, now time.Time) ([]*Link, error)
	Totals(ctx context.Context, s Selection, now time.Time) (Totals, error)
	// Tags returns the tags of the links that match, in any order.
	Tags(ctx context.Context, f Filter, now time.Time) ([]TagUse, error)
}

func (s *Service) selectionFor(ctx context.Context, actor account.Actor, sel Selection) (_ Selection, err error) {
	sel.Filter, err = s.FilterFor(ctx, actor, sel.Filter)
	for _, tags := range []*[]string{&sel.AnyTag, &sel.NoTag, &sel.NotAllTags} {
		if err == nil {
			*tags, err = CleanTags("tag", *tags)
		}
	}
	return sel, err
}

// Totals sums up the selected links that the actor may read.
func (s *Service) Totals(ctx context.Context, actor account.Actor, sel Selection) (Totals, error) {
	sel, err := s.selectionFor(ctx, actor, sel)
	if err != nil {
		return Totals{}, err
	}
	return s.store.Totals(ctx, sel, s.now())
}

// Browse yields a window of any size onto the selected links that the actor may read. Its cost
// grows with Skip, which that of List does not.
func (s *Service) Browse(ctx context.Context, actor account.Actor, sel Selection, order Sort, w Window) iter.Seq2[*Link, error] {
	return func(yield func(*Link, error) bool) {
		sel, err := s.selectionFor(ctx, actor, sel)
		for rest := w; err == nil && rest.Limit > 0; {
			var links []*Link
			rows := int(min(rest.Limit, MaxPage))
			if links, err = s.store.Browse(ctx, sel, order, Window{rest.Skip, int64(rows)}, s.now()); err != nil {
				break
			}
			page, size := CutPage(links, rows)
			if err = cmp.Or(limit.ReserveAnswer(ctx, actor.Owner, size), s.mark(ctx, page...)); err != nil {
				break
			}
			for _, l := range page {
				if !yield(l, nil) {
					return
				}
			}
			if len(page) == len(links) && len(links) < rows {
				return
			}
			rest = Window{rest.Skip + int64(len(page)), rest.Limit - int64(len(page))}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}
