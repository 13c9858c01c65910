package find

import (
	"cmp"
	"context"
	"iter"

	"pith/internal/account"
	"pith/internal/base/limit"
	"pith/internal/link"
)

func (s *Finder) selectionFor(ctx context.Context, actor account.Actor, sel link.Selection) (_ link.Selection, err error) {
	sel.Filter, err = s.FilterFor(ctx, actor, sel.Filter)
	for _, tags := range []*[]string{&sel.AnyTag, &sel.NoTag, &sel.NotAllTags} {
		if err == nil {
			*tags, err = link.CleanTags("tag", *tags)
		}
	}
	return sel, err
}

// Totals sums up the selected links that the actor may read.
func (s *Finder) Totals(ctx context.Context, actor account.Actor, sel link.Selection) (link.Totals, error) {
	sel, err := s.selectionFor(ctx, actor, sel)
	if err != nil {
		return link.Totals{}, err
	}
	return s.Store.Totals(ctx, sel, s.Now())
}

// Browse yields the selected links that the actor may read, by offset and limit, loading a page at a time.
// Unlike List, it gets slower as the offset grows.
func (s *Finder) Browse(ctx context.Context, actor account.Actor, sel link.Selection, order link.Sort, w link.Window) iter.Seq2[*link.Link, error] {
	return func(yield func(*link.Link, error) bool) {
		sel, err := s.selectionFor(ctx, actor, sel)
		for rest := w; err == nil && rest.Limit > 0; {
			var links []*link.Link
			rows := int(min(rest.Limit, link.MaxPage))
			if links, err = s.Store.Browse(ctx, sel, order, link.Window{Skip: rest.Skip, Limit: int64(rows)}, s.Now()); err != nil {
				break
			}
			page, size := link.CutPage(links, rows)
			if err = cmp.Or(limit.ReserveAnswer(ctx, actor.Owner, size), link.MarkBlocked(ctx, s.Index, page...)); err != nil {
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
			rest = link.Window{Skip: rest.Skip + int64(len(page)), Limit: rest.Limit - int64(len(page))}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}
