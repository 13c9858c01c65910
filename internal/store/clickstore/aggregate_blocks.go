package clickstore

import (
	"context"
	"slices"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
)

// addBlocks counts a day, or only its visitors, from its blocks.
func (a *aggregation) addBlocks(ctx context.Context, d block.Day, onlyVisitors bool) error {
	// The blocks before the first span are read too, since their visitors are not new.
	where := ofDay(d.ID)
	from, to := a.detailed()
	where.Add("first_at < ?", to.Start().UnixMicro())
	labels, err := readLabels(ctx, a.Session, a.selection.Links, where)
	if err != nil || len(labels) == 0 {
		return err
	}
	links, groups := []link.ID{0}, map[link.ID]int{}
	scan := block.Scan{
		Day: d, Select: a.selectRows, NoVisitors: a.Only != nil,
		Blocks: func(visit func(*block.Reader)) error { return readBlocks(ctx, a.Session, labels, false, visit) },
		Totals: func(group int, q rollup.Quarter, t click.Totals) { a.add(links[group], q, t) },
	}
	switch {
	case onlyVisitors:
		scan.Totals = func(_ int, q rollup.Quarter, t click.Totals) { a.add(0, q, click.Totals{Visitors: t.Visitors}) }
	case a.ByLink:
		scan.Group = func(_ *block.Reader, id link.ID, _ uint16) int {
			if groups[id] == 0 {
				groups[id], links = len(links), append(links, id)
			}
			return groups[id]
		}
	case d.End > from:
		listing := block.Listing{From: from, To: to, TurnedAway: a.Filter.Has(click.Outcome), Only: a.Only}
		scan.Rows = func(r *block.Reader, _ int, rows []uint16) { r.CountLists(rows, listing, &a.into.Sums) }
	}
	return scan.Run()
}

func (a *aggregation) selectRows(r *block.Reader, again bool) []uint16 {
	rows := r.Select(a.selection)
	if a.filter != nil && !again {
		a.noteCounted(r, rows)
	}
	return r.Match(rows, a.filter)
}

// noteCounted notes the rows that the kept roll-ups have too. A filter can be applied to those.
func (a *aggregation) noteCounted(r *block.Reader, rows []uint16) {
	if !r.AnyCounted() {
		return
	}
	for _, row := range rows {
		if span := a.spanOf(r.Quarter(row)); span >= 0 && r.Flags(row)&click.Counted != 0 {
			a.counted[span]++
		}
	}
}

// addCounted reads a day's blocks only for noteCounted, and only if they may have such rows.
func (a *aggregation) addCounted(ctx context.Context, d block.Day) error {
	if d.Start >= a.keptUntil || a.selection.Without&click.Counted != 0 {
		return nil
	}
	labels, err := readLabels(ctx, a.Session, a.selection.Links, ofDay(d.ID))
	if err != nil {
		return err
	}
	return readBlocks(ctx, a.Session, labels, false, func(r *block.Reader) { a.noteCounted(r, r.Select(a.selection)) })
}

// addLists counts only the lists from a day's blocks: those of some subjects, or of all if that is nil.
func (a *aggregation) addLists(ctx context.Context, d block.Day, subjects []click.Subject) error {
	from, to := a.detailed()
	labels, err := readLabels(ctx, a.Session, a.selection.Links, ofDayWithin(d.ID, from, to))
	if err != nil {
		return err
	}
	return readBlocks(ctx, a.Session, labels, false, func(r *block.Reader) {
		all, wanted := r.Select(a.selection), 0
		for id, rows := range r.ByLink(all) {
			subject := click.LinkSubject(id)
			if a.selection.Links == nil {
				subject = click.DomainSubject(r.Domain(rows[0]))
			}
			if subjects == nil || slices.Contains(subjects, subject) {
				wanted += copy(all[wanted:], rows)
			}
		}
		r.CountLists(all[:wanted], block.Listing{From: from, To: to, NoSales: true, Only: a.Only}, &a.into.Sums)
	})
}
