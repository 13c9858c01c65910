package compact

import (
	"maps"
	"slices"
	"strings"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/base/yield"
	"pith/internal/link"
)

// Limits set the sizes at which a day is summed differently. Tests lower them.
type Limits struct {
	// Fine is the number of visits from which a link, or the domains of a day, get roll-ups by the quarter.
	// Below it, a report that cuts the day reads the visits.
	Fine int
	// Every link gets a roll-up if the day's links average at least Dense visits, and otherwise only those with
	// more than Busy. A roll-up takes as much room as several visits, and a quiet link's are quickly read.
	Dense, Busy int
	// At most GroupLinks links, or about GroupVisits visits, are summed at a time, which bounds memory. A
	// visit counts once for each visitBytes that it takes, since visitors choose how much text theirs have.
	GroupLinks, GroupVisits int
}

// visitBytes is more than an ordinary visit adds to a block's Weight.
const visitBytes = 192

// DefaultLimits returns the Limits that a server uses.
func DefaultLimits() Limits {
	return Limits{Fine: 16_384, Dense: 16, Busy: 256, GroupLinks: 1024, GroupVisits: 200_000}
}

// Day sums one day's blocks. Visits from format 1 are left out, since its own roll-ups have them.
type Day struct {
	block.Day
	Limits
	Labels []block.Label
	// Read calls visit for each of the blocks.
	Read func(labels []block.Label, visit func(*block.Reader)) error
	Task *yield.Task
	// Final is set if the blocks are about to be deleted. Every link then gets a roll-up, and no pages are made.
	Final bool
	// Save stores some of the results. The page may be nil.
	Save func([]*rollup.Rollup, *rollup.Page) error
}

// daySize is the size of a day, by link, domain and quarter. A load is a number of visits, as GroupVisits counts them.
type daySize struct {
	links        map[link.ID]size
	domains      []string
	quarterLoads [rollup.MaxDay]int
	size
}

type size struct{ visits, load int }

func (s size) plus(visits, loadOfEach int) size {
	return size{s.visits + visits, s.load + visits*loadOfEach}
}

// RollUp makes the day's roll-ups, and reports whether every link got one.
func (d *Day) RollUp() (everyLink bool, err error) {
	c, err := d.count()
	if err != nil || c.visits == 0 {
		return true, err
	}
	if err := d.rollUpDomains(c); err != nil {
		return false, err
	}
	links := slices.Sorted(maps.Keys(c.links))
	least := 0 // the most visits of a link that gets no roll-up
	if !d.Final && c.visits < d.Dense*len(links) {
		least = d.Busy
	}
	for len(links) > 0 && err == nil {
		n, load := 1, c.links[links[0]].load
		for ; n < min(len(links), d.GroupLinks) && load+c.links[links[n]].load <= d.GroupVisits; n++ {
			load += c.links[links[n]].load
		}
		err, links = d.rollUpLinks(c, links[:n], least), links[n:]
	}
	return least == 0, err
}

func (d *Day) count() (*daySize, error) {
	c, domains := &daySize{links: map[link.ID]size{}}, map[string]bool{}
	err := d.Read(d.Labels, func(r *block.Reader) {
		load := 1 + int(r.Weight)/max(1, r.Len())/visitBytes
		for id, rows := range r.ByLink(r.Select(block.Selection{Without: click.Counted})) {
			if name := r.Domain(rows[0]); !domains[name] {
				domains[strings.Clone(name)] = true
			}
			kept := 0
			for _, row := range rows {
				if c.quarterLoads[uint64(r.Quarter(row)-d.Start)%rollup.MaxDay] += load; r.Flags(row)&click.Erased == 0 {
					kept++
				}
			}
			if c.size = c.plus(len(rows), load); kept > 0 {
				c.links[id] = c.links[id].plus(kept, load)
			}
		}
	})
	c.domains = slices.Sorted(maps.Keys(domains))
	return c, err
}

func (d *Day) rollUpDomains(c *daySize) error {
	g := &group{day: d, labels: d.Labels, selection: block.Selection{Without: click.Counted}, load: c.load}
	for _, name := range c.domains {
		g.members = append(g.members, &member{subject: click.DomainSubject(name), rolled: true, fine: c.visits >= d.Fine})
	}
	if len(c.domains) > 1 {
		g.of = func(r *block.Reader, _ link.ID, row uint16) int {
			i, _ := slices.BinarySearch(c.domains, r.Domain(row))
			return i
		}
	}
	if err := g.rollUp(c, nil); err != nil || len(c.domains) == 1 {
		return err
	}

	var overlap rollup.Sums
	all := g.scan(nil, func(_ int, q rollup.Quarter, t click.Totals) {
		for _, m := range g.members {
			t.Visitors -= m.quarters[q-d.Start].Visitors
		}
		if t.Visitors != 0 {
			overlap.AddTotals(q, click.Totals{Visitors: t.Visitors})
		}
	})
	if err := all.Run(); err != nil || len(overlap.Quarters) == 0 {
		return err
	}
	r := &rollup.Rollup{Subject: rollup.Overlap, Day: rollup.Day{Start: d.Start, End: d.End}, Start: d.Start}
	r.Set(&overlap)
	return d.Save([]*rollup.Rollup{r}, nil)
}

func (d *Day) rollUpLinks(c *daySize, links block.Links, least int) error {
	g := &group{day: d, selection: block.Selection{Links: links, Without: click.Counted | click.Erased}}
	for _, l := range d.Labels {
		if links.Overlaps(l.FirstLink, l.LastLink) {
			g.labels = append(g.labels, l)
		}
	}
	for _, id := range links {
		visits := c.links[id].visits
		g.members = append(g.members, &member{subject: click.LinkSubject(id), rolled: visits > least, fine: visits > least && visits >= d.Fine})
		g.load += c.links[id].load
	}
	if len(links) > 1 {
		g.of = func(_ *block.Reader, id link.ID, _ uint16) int {
			i, _ := slices.BinarySearch(links, id)
			return i
		}
	}
	if d.Final {
		return g.rollUp(c, nil)
	}
	return g.rollUp(c, &rollup.Page{})
}
