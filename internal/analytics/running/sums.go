// Package running keeps the sums of a day that is not over, so that a report reads only the visits that have come
// since the one before. The sums depend only on the visits, and not on the steps in which those were added.
package running

import (
	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
)

// Limits bound the memory of Sums. Tests lower them.
type Limits struct {
	// Visitors is about how many are remembered. Beyond that, new ones are looked for in the day's blocks.
	Visitors int
	// A day with more distinct Values in its lists, or more Links, is TooVaried.
	Values, Links int
	// Unsaved is the weight of new blocks from which a day's sums are stored again.
	Unsaved int64
	// Busy is the number of clicks from which a link or a domain has its own sums stored.
	Busy int64
}

// DefaultLimits returns the Limits that a server uses.
func DefaultLimits() Limits {
	return Limits{Visitors: 500_000, Values: 600_000, Links: 250_000, Unsaved: 1 << 20, Busy: 100_000}
}

// Scope says whose visits are summed. The zero Scope is all visits, as one.
type Scope struct {
	// ByLink asks for the totals of each link, and no lists.
	ByLink bool
	// Link or OneDomain, if set, narrows the visits.
	Link      link.ID
	OneDomain bool
	Domain    string
}

// Subject returns the link or the domain, or 0.
func (s Scope) Subject() click.Subject {
	if s.OneDomain {
		return click.DomainSubject(s.Domain)
	}
	return click.LinkSubject(s.Link)
}

// Selection returns the scope's rows. The visits of format 1 are left out, since its own roll-ups have them.
func (s Scope) Selection() block.Selection {
	switch {
	case s.ByLink:
		return block.Selection{Without: click.Counted | click.Erased}
	case s.Link != 0:
		return block.Selection{Links: block.Links{s.Link}, Without: click.Counted | click.Erased}
	case s.OneDomain:
		return block.Selection{Domain: &s.Domain, Without: click.Counted}
	}
	return block.Selection{Without: click.Counted}
}

// Start is the Cursor of sums that have no visits yet.
const Start = -block.Never

// Sums are the sums of a scope's visits on one day, up to a visit's ID.
type Sums struct {
	scope  Scope
	day    block.Day
	limits Limits
	// Version is set by the store, to the version of the day that was summed.
	Version int64

	cursor    int64
	last      lastVisit
	tooVaried bool
	quarters  [rollup.MaxDay]click.Totals
	lists     lists
	links     links
	visitors  visitors
	rollup    *rollup.Rollup // nil until it is asked for
}

// New returns empty Sums.
func New(scope Scope, day block.Day, limits Limits) *Sums {
	return &Sums{scope: scope, day: day, limits: limits, cursor: Start, visitors: visitors{complete: true}}
}

// Cursor is the ID up to which visits have been summed.
func (s *Sums) Cursor() int64 { return s.cursor }

// TooVaried reports whether the day has outgrown the Limits. The sums are then empty, and stay so.
func (s *Sums) TooVaried() bool { return s.tooVaried }

// Bytes is roughly the memory that the sums take.
func (s *Sums) Bytes() int {
	const fixed = 16 << 10
	return fixed + s.lists.bytes() + s.links.bytes() + s.visitors.first.bytes()
}

// Rollup returns the sums as a roll-up, which the caller must not change. The scope must not be ByLink.
func (s *Sums) Rollup() *rollup.Rollup {
	if s.rollup == nil {
		sums := rollup.Sums{Sales: s.lists.sales}
		s.lists.addTo(&sums.Lists)
		for i, t := range s.quarters {
			if t != (click.Totals{}) {
				sums.AddTotals(s.day.Start+rollup.Quarter(i), t)
			}
		}
		s.rollup = &rollup.Rollup{Subject: s.scope.Subject(), Day: rollup.Day{Start: s.day.Start, End: s.day.End}, Start: s.day.Start}
		s.rollup.Set(&sums)
	}
	return s.rollup
}

// place returns a quarter's place in the day. Only that of a damaged block is out of range.
func (s *Sums) place(q rollup.Quarter) uint8 { return uint8(uint64(q-s.day.Start) % rollup.MaxDay) }

// add adds to the totals. The link counts only if the scope is ByLink.
func (s *Sums) add(id link.ID, place uint8, t click.Totals) {
	if s.quarters[place].Add(t); s.scope.ByLink {
		s.links.add(id, s.halfOf(place), t)
	}
}
