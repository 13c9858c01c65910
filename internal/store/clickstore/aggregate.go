package clickstore

import (
	"context"
	"maps"
	"slices"
	"sort"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/reports"
	"pith/internal/analytics/rollup"
	"pith/internal/analytics/running"
	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// aggregation is one call of Aggregate. It adds up four things that never overlap: the kept roll-ups, the cached
// ones of the days that have what it needs, the running sums of open days, and the blocks of the other days.
type aggregation struct {
	sqldb.Session
	*reports.Request
	match
	into      *reports.Counts
	selection block.Selection
	// subjects are those whose roll-ups are wanted, in order, or nil for every link.
	subjects []click.Subject
	// useCache is set if cached sums can answer.
	useCache bool
	// several is set if the subjects are links whose visitors must be told apart, which only blocks can do.
	several bool

	days []day
	byID map[int64]*dayWork
	// counted has, for each span, the clicks in the blocks that the kept roll-ups have too.
	counted []int64
	// keptUntil is the end of the last day whose kept roll-ups had clicks to leave out.
	keptUntil   rollup.Quarter
	spareTotals []click.Totals // for into.Links
	// sold has the quarters of the last span that have conversions.
	sold map[rollup.Quarter]bool
}

// dayWork is what the roll-ups have done of a day that has blocks.
type dayWork struct {
	*day
	rolled bool
	// done is set if the day's running sums have been added.
	done bool
	// lists are the subjects whose roll-ups gave their totals, but could not give their lists.
	lists []click.Subject
}

// Aggregate counts the visits that a request selects, from one snapshot.
func (s *Store) Aggregate(ctx context.Context, r reports.Request, into *reports.Counts) (err error) {
	spans := len(r.Edges) - 1
	into.Spans, into.LeftOut = make([]click.Totals, spans), make([]int64, spans)
	if into.Links, into.Split = nil, (reports.SalesSplit{}); r.ByLink {
		into.Links = map[link.ID][]click.Totals{}
	}
	a := &aggregation{Request: &r, match: newMatch(&r.Filter), into: into, byID: map[int64]*dayWork{}, counted: make([]int64, spans), keptUntil: rollup.Earliest}
	// The running sums are held from before the snapshot, so that they are never ahead of it.
	var entry *running.Entry
	release := func() {}
	if scope, ok := runningScope(&r); ok {
		if entry, release, err = s.running.Acquire(ctx, scope, s.db.Now()); err != nil {
			return s.db.Failure(err)
		}
		defer release()
	}
	return s.db.Failure(s.db.InReport(ctx, a.filter != nil || r.EveryValue, func(session sqldb.Session) error {
		a.Session = session
		if err := a.resolve(ctx, s); err != nil || a.selection.Links != nil && len(a.selection.Links) == 0 {
			return err
		}
		err := a.findDays(ctx)
		if err == nil && entry != nil {
			err = a.addOpenDays(ctx, entry, s.RunningLimits)
		}
		if release(); err != nil {
			return err
		}
		return a.run(ctx)
	}))
}

// resolve finds the rows and the subjects of the scope.
func (a *aggregation) resolve(ctx context.Context, s *Store) (err error) {
	if a.selection, err = s.selection(ctx, a.Session, a.Scope, nil); err != nil {
		return err
	}
	if a.selection.Links == nil {
		names, err := domainSubjects(ctx, a.Session, nil)
		switch domain := a.selection.Domain; {
		case err != nil:
			return err
		case a.ByLink && domain != nil && (len(names) > 1 || *domain != ""):
			if a.selection.Links, err = s.linksOf(ctx, a.Session, a.Links, nil); err != nil {
				return err
			}
		case a.ByLink:
		case domain != nil:
			a.subjects = []click.Subject{click.DomainSubject(*domain)}
		default:
			a.subjects = append(slices.Sorted(maps.Keys(names)), rollup.Overlap)
		}
	}
	for _, id := range a.selection.Links {
		a.subjects = append(a.subjects, click.LinkSubject(id))
	}
	if a.ByLink {
		a.selection.Without |= click.Erased
	}
	a.several = !a.ByLink && len(a.selection.Links) > 1
	a.useCache = a.filter == nil && !a.EveryValue && (!a.several || len(a.subjects) <= sqldb.MaxInList)
	// Without a filter, the visits of format 1 are counted from its roll-ups.
	if a.selection.Without |= a.without; a.filter == nil {
		a.selection.Without |= click.Counted
	}
	return nil
}

func (a *aggregation) findDays(ctx context.Context) (err error) {
	a.days, err = liveDays(ctx, a.Session, a.Edges[0], a.Edges[len(a.Edges)-1])
	for i := range a.days {
		a.byID[a.days[i].ID] = &dayWork{day: &a.days[i]}
	}
	return err
}

func (a *aggregation) run(ctx context.Context) error {
	for span := range a.into.Spans {
		if err := a.addRollups(ctx, span); err != nil {
			return err
		}
	}
	for _, d := range a.days {
		if err := a.addDay(ctx, a.byID[d.ID]); err != nil {
			return err
		}
	}
	for span, n := range a.counted {
		a.into.LeftOut[span] = max(0, a.into.LeftOut[span]-n)
	}
	return a.splitSales(ctx)
}

// cacheHas reports whether a day's cached roll-ups are the ones to read, if it has any for the subjects.
func (a *aggregation) cacheHas(d *dayWork) bool {
	return a.useCache && d != nil && (d.state == fullySummed || d.state == summed && !a.several)
}

// addDay adds what the roll-ups have left of a day.
func (a *aggregation) addDay(ctx context.Context, d *dayWork) (err error) {
	switch {
	case d.done && len(d.lists) == 0:
		return nil
	case d.done: // the period cuts the day's visits
		return a.addLists(ctx, d.Day, nil)
	case a.OnlyLeftOut:
		return a.addCounted(ctx, d.Day)
	case !a.cacheHas(d):
		return a.addBlocks(ctx, d.Day, false)
	case d.state == summed && a.selection.Links != nil && !a.ByLink && !d.rolled:
		return a.addQuietLink(ctx, d.Day)
	case a.ByLink:
		return a.addPages(ctx, d.Day)
	case len(d.lists) > 0:
		err = a.addLists(ctx, d.Day, d.lists)
	}
	if err == nil && a.several && d.rolled && a.Only == nil {
		err = a.addBlocks(ctx, d.Day, true)
	}
	return err
}

// spanOf returns the span that holds a quarter, or -1.
func (a *aggregation) spanOf(q rollup.Quarter) int {
	if last := len(a.Edges) - 1; q >= a.Edges[last] {
		return -1
	} else if q >= a.Edges[last-1] {
		return last - 1
	}
	return sort.Search(len(a.Edges), func(i int) bool { return a.Edges[i] > q }) - 1
}

// detailed returns the last span, whose lists are wanted.
func (a *aggregation) detailed() (from, to rollup.Quarter) {
	return a.Edges[len(a.Edges)-2], a.Edges[len(a.Edges)-1]
}

// add adds some totals of a link, or of any subject if the links are not wanted.
func (a *aggregation) add(id link.ID, q rollup.Quarter, t click.Totals) {
	span, spans := a.spanOf(q), len(a.into.Spans)
	if t.Conversions > 0 && span == spans-1 {
		a.noteSale(q)
	}
	switch {
	case span < 0:
	case !a.ByLink:
		if a.into.Spans[span].Add(t); span == spans-1 {
			a.into.Sums.AddTotals(q, t)
		}
	case t.Clicks+t.BotClicks+t.Visitors+t.Conversions > 0:
		totals := a.into.Links[id]
		if totals == nil {
			if len(a.spareTotals) < spans {
				a.spareTotals = make([]click.Totals, 64*spans)
			}
			totals, a.spareTotals = a.spareTotals[:spans:spans], a.spareTotals[spans:]
			a.into.Links[id] = totals
		}
		totals[span].Add(click.Totals{Clicks: t.Clicks, BotClicks: t.BotClicks, Visitors: t.Visitors, Conversions: t.Conversions})
	}
}
