package block

import (
	"cmp"

	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
)

// Scan counts the selected rows of one day in groups, with exact visitors, in bounded memory. If a day has
// more visitors than fit, it reads the blocks again for each further share of them.
type Scan struct {
	Day Day
	// Blocks calls visit for each block. It may be called several times.
	Blocks func(visit func(*Reader)) error
	// Select returns a block's rows. again is set if the block has been seen before.
	Select func(r *Reader, again bool) []uint16
	// Group numbers the group of a row from 0, by its link or domain. If it is nil, there is one group.
	Group func(r *Reader, id link.ID, row uint16) int
	// Totals receives parts of each group's totals. A visitor counts at their first click of the day.
	Totals func(group int, q rollup.Quarter, t click.Totals)
	// NoVisitors leaves the visitors out of the totals, which saves most of the work.
	NoVisitors bool
	// Rows, if set, receives each group's rows, once.
	Rows func(r *Reader, group int, rows []uint16)

	maxSlots int // of the table of visitors; 0 for the default
}

// Run does the scan.
func (s *Scan) Run() error {
	visitors := newVisitorSet(cmp.Or(s.maxSlots, defaultMaxSlots))
	defer visitors.release()
	// With one group, the totals are summed here first, which saves a call for nearly every row.
	var sums [rollup.MaxDay]click.Totals
	group := 0
	add := func(q rollup.Quarter, t click.Totals) {
		if s.Group != nil {
			s.Totals(group, q, t)
		} else {
			sums[q-s.Day.Start].Add(t)
		}
	}
	for again, more := false, true; more; again = true {
		count := func(r *Reader, rows []uint16) {
			if !again {
				if r.CountTotals(rows, add); s.Rows != nil {
					s.Rows(r, group, rows)
				}
			}
			if !s.NoVisitors {
				r.EachVisitor(rows, func(visitor uint64, q rollup.Quarter) { visitors.add(visitor, group, int(q-s.Day.Start), r.Task) })
			}
		}
		err := s.Blocks(func(r *Reader) {
			rows := s.Select(r, again)
			if r.damaged = r.damaged || !r.within(rows, s.Day); r.damaged {
				return
			}
			if s.Group == nil {
				count(r, rows)
				return
			}
			// Neighbours in one group are counted together.
			start, end := 0, 0
			for id, run := range r.ByLink(rows) {
				if next := s.Group(r, id, run[0]); next != group {
					if end > start {
						count(r, rows[start:end])
					}
					start, group = end, next
				}
				end += len(run)
			}
			count(r, rows[start:end])
		})
		if err != nil {
			return err
		}
		more = visitors.drain(func(g, quarter int) {
			group = g
			add(s.Day.Start+rollup.Quarter(quarter), click.Totals{Visitors: 1})
		})
	}
	for i, t := range sums {
		if t != (click.Totals{}) {
			s.Totals(0, s.Day.Start+rollup.Quarter(i), t)
		}
	}
	return nil
}

// within reports whether some rows are in a day, as they are unless the block is damaged.
func (r *Reader) within(rows []uint16, d Day) bool {
	var last byte
	for _, row := range rows {
		last = max(last, r.quarters.low[row])
	}
	return r.firstQuarter >= d.Start && r.firstQuarter+rollup.Quarter(last) < min(d.End, d.Start+rollup.MaxDay)
}
