package running

import (
	"cmp"
	"slices"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
)

// stepBlocks is how many blocks are read between two looks at the Limits.
const stepBlocks = 8

// Blocks reads a day's blocks from one snapshot.
type Blocks struct {
	// Labels returns those of the blocks that may have any of the links, and have a visit with an ID above after.
	Labels func(links block.Links, after int64) ([]block.Label, error)
	// Read calls visit for each of the blocks.
	Read func(labels []block.Label, details bool, visit func(*block.Reader)) error
}

// advance is one call of Advance.
type advance struct {
	*Sums
	Blocks
	selection block.Selection
	// settled has the IDs of the new blocks whose visitors have been counted, and have left the table.
	settled map[int64]bool
	scratch rollup.Sums
}

// rowsFunc takes rows of one link, or of any links and the ID 0 if the scope is not ByLink.
type rowsFunc func(r *block.Reader, id link.ID, rows []uint16)

// Advance adds the visits that follow the Cursor. With remember it keeps the day's visitors in memory if they fit,
// which makes the next call quicker. After an error the sums must be discarded.
func (s *Sums) Advance(blocks Blocks, remember bool) error {
	if s.tooVaried {
		return nil
	}
	a := &advance{Sums: s, Blocks: blocks, selection: s.scope.Selection(), settled: map[int64]bool{}}
	labels, err := a.Labels(a.selection.Links, s.cursor)
	if err != nil || len(labels) == 0 {
		return err
	}
	if n := s.visitorCount(); remember && !s.visitors.complete && n < s.limits.Visitors {
		s.visitors.complete = true
		s.visitors.first.reserve(n + n/8)
		if err := a.readCounted(func(r *block.Reader, id link.ID, rows []uint16) { s.noteArrivals(r, id, rows, true) }); err != nil {
			return err
		}
	}
	for start, end := 0, 0; end < len(labels); {
		step := labels[end:min(end+stepBlocks, len(labels))]
		if err := a.read(step, false, a.count); err != nil {
			return err
		}
		if s.lists.size() > s.limits.Values || len(s.links.totals) > s.limits.Links {
			*s = Sums{scope: s.scope, day: s.day, limits: s.limits, Version: s.Version, cursor: block.Never, tooVaried: true}
			return nil
		}
		if end += len(step); s.visitors.first.used >= s.limits.Visitors || end == len(labels) && !s.visitors.complete {
			if err := a.settle(labels[start:end]); err != nil {
				return err
			}
			start = end
		}
	}
	if !remember || !s.visitors.complete {
		s.visitors = visitors{}
	}
	s.cursor = slices.MaxFunc(labels, func(a, b block.Label) int { return cmp.Compare(a.LastID, b.LastID) }).LastID
	return nil
}

// count adds new rows.
func (a *advance) count(r *block.Reader, id link.ID, rows []uint16) {
	r.CountTotals(rows, func(q rollup.Quarter, t click.Totals) { a.add(id, a.place(q), t) })
	a.noteArrivals(r, id, rows, false)
	if !a.scope.ByLink {
		r.CountLists(rows, block.Listing{From: a.day.Start, To: a.day.End}, &a.scratch)
		a.lists.add(&a.scratch, a.day.ID)
		a.scratch.Reset()
		a.rollup = nil
		return
	}
	if a.links.domains == nil {
		a.links.domains = map[string]int64{}
	}
	a.links.domains[r.KeptDomain(rows[0])] += int64(len(rows))
}

// settle makes the count of visitors exact, and empties their table, which holds those of some new blocks.
func (a *advance) settle(labels []block.Label) (err error) {
	if n := a.visitors.first.used; !a.visitors.complete && n > 0 {
		if 4*n < a.limits.Visitors { // most searches will fail, which is quicker in a sparse table
			a.visitors.first.reserve(4 * n)
		}
		err = a.readCounted(a.subtractRepeatVisitors)
	}
	for _, l := range labels {
		a.settled[l.ID] = true
	}
	a.visitors.first.reset()
	a.visitors.complete = false
	return err
}

// readCounted passes on the rows up to the cursor, and those of the settled blocks.
func (a *advance) readCounted(visit rowsFunc) error {
	labels, err := a.Labels(a.selection.Links, Start)
	if err != nil {
		return err
	}
	return a.read(slices.DeleteFunc(labels, func(l block.Label) bool { return l.FirstID > a.cursor && !a.settled[l.ID] }), true, visit)
}

// read passes on the counted rows of some blocks, or else the new ones. A merge can put both in one block, whose
// IDs are then needed.
func (a *advance) read(labels []block.Label, counted bool, visit rowsFunc) error {
	isMixed := func(l block.Label) bool { return l.FirstID <= a.cursor && l.LastID > a.cursor && !a.settled[l.ID] }
	for _, mixed := range []bool{false, true} {
		part := slices.DeleteFunc(slices.Clone(labels), func(l block.Label) bool { return isMixed(l) != mixed })
		err := a.Read(part, mixed, func(r *block.Reader) {
			rows := r.Select(a.selection)
			if mixed {
				rows = slices.DeleteFunc(rows, func(row uint16) bool { return (r.ID(row) <= a.cursor) != counted })
			}
			if !a.scope.ByLink && len(rows) > 0 {
				visit(r, 0, rows)
				return
			}
			for id, run := range r.ByLink(rows) {
				visit(r, id, run)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
