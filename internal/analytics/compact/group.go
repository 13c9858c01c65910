package compact

import (
	"slices"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
)

// saveRollups is how many roll-ups are saved together.
const saveRollups = 200

// group is some links, or the domains, which are summed in the same passes over the blocks.
type group struct {
	day       *Day
	labels    []block.Label
	selection block.Selection
	members   []*member
	// of finds a row's member. It is nil if there is only one.
	of   func(r *block.Reader, id link.ID, row uint16) int
	load int
	done []*rollup.Rollup
}

type member struct {
	subject, domain click.Subject
	rolled, fine    bool
	quarters        [rollup.MaxDay]click.Totals
	sums            rollup.Sums
}

func (g *group) scan(of func(*block.Reader, link.ID, uint16) int, totals func(int, rollup.Quarter, click.Totals)) *block.Scan {
	return &block.Scan{
		Day: g.day.Day, Group: of, Totals: totals,
		Blocks: func(visit func(*block.Reader)) error { return g.day.Read(g.labels, visit) },
		Select: func(r *block.Reader, _ bool) []uint16 { return r.Select(g.selection) },
	}
}

// rollUp saves the members' roll-ups, and their page if there is one.
func (g *group) rollUp(c *daySize, page *rollup.Page) error {
	d := g.day
	scan := g.scan(g.of, func(i int, q rollup.Quarter, t click.Totals) { g.members[i].quarters[q-d.Start].Add(t) })
	scan.Rows = func(r *block.Reader, i int, rows []uint16) {
		if m := g.members[i]; m.rolled && len(rows) > 0 {
			if m.subject > 0 && m.domain == 0 {
				m.domain = click.DomainSubject(r.Domain(rows[0]))
			}
			r.CountLists(rows, block.Listing{From: d.Start, To: d.End}, &m.sums)
		}
	}
	if err := scan.Run(); err != nil {
		return err
	}
	for _, m := range g.members {
		if page != nil {
			page.Add(link.ID(m.subject), m.quarters[:])
		}
		if !m.rolled {
			continue
		}
		if err := g.finish(m, &m.sums, d.Start, d.End, false); err != nil {
			return err
		}
		m.sums = rollup.Sums{}
	}
	if slices.ContainsFunc(g.members, func(m *member) bool { return m.fine }) {
		// The lists of all a large group's quarters would not fit in memory at once, so they are made in stretches.
		for from, to := d.Start, d.Start; from < d.End; from = to {
			for load := 0; to < d.End && (to == from || min(load, g.load) < d.GroupVisits/2); to++ {
				load += c.quarterLoads[to-d.Start]
			}
			if err := g.rollUpQuarters(from, to); err != nil {
				return err
			}
		}
	}
	if page != nil && len(page.Days) == 0 {
		page = nil
	}
	return d.Save(g.done, page)
}

func (g *group) rollUpQuarters(from, to rollup.Quarter) error {
	labels := slices.DeleteFunc(slices.Clone(g.labels), func(l block.Label) bool { return !l.Overlaps(from, to) })
	// For each fine member, the sums of each quarter, and the current block's rows in it.
	type quarter struct {
		sums rollup.Sums
		rows []uint16
	}
	quarters := make([][]quarter, len(g.members))
	for i, m := range g.members {
		if m.fine {
			quarters[i] = make([]quarter, to-from)
		}
	}
	err := g.day.Read(labels, func(r *block.Reader) {
		var touched []*quarter
		for id, rows := range r.ByLink(r.Select(g.selection)) {
			own := quarters[0]
			if g.of != nil {
				own = quarters[g.of(r, id, rows[0])]
			}
			for _, row := range rows {
				if q := r.Quarter(row); own != nil && q >= from && q < to {
					at := &own[q-from]
					if at.rows = append(at.rows, row); len(at.rows) == 1 {
						touched = append(touched, at)
					}
				}
			}
		}
		for _, at := range touched {
			r.CountLists(at.rows, block.Listing{From: from, To: to}, &at.sums)
			at.rows = at.rows[:0]
			r.Task.Yield()
		}
	})
	for i, m := range g.members {
		for j := range quarters[i] {
			if q := from + rollup.Quarter(j); err == nil && m.quarters[q-g.day.Start] != (click.Totals{}) {
				err = g.finish(m, &quarters[i][j].sums, q, q+1, true)
			}
		}
	}
	return err
}

// finish makes a roll-up of sums, which lack only their totals.
func (g *group) finish(m *member, sums *rollup.Sums, from, to rollup.Quarter, oneQuarter bool) (err error) {
	d := g.day
	for q := from; q < to; q++ {
		if t := m.quarters[q-d.Start]; t != (click.Totals{}) {
			sums.AddTotals(q, t)
		}
	}
	if d.Final {
		sums.HideLoneVisitor()
	}
	r := &rollup.Rollup{Subject: m.subject, Domain: m.domain, Day: rollup.Day{Start: d.Start, End: d.End, Fine: m.fine}, OneQuarter: oneQuarter, Start: from}
	r.Set(sums)
	d.Task.Yield()
	if g.done = append(g.done, r); len(g.done) == saveRollups {
		err, g.done = d.Save(g.done, nil), nil
	}
	return err
}
