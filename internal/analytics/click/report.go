package click

import (
	"context"
	"sort"
	"time"

	"pith/internal/base/fault"
	"pith/internal/link"
)

// maxPoints bounds a series.
const maxPoints = 10000

// Selection is a Scope resolved to roll-up subjects. If Subjects is empty, it selects the scope's
// links.
type Selection struct {
	Scope
	Subjects []Subject
}

// Records is where reports are read from.
type Records interface {
	Domains(ctx context.Context) (link.Domains, error)
	// Rollups visits the selection's roll-ups in a range, with their Detail if asked. visit must
	// not retain its argument.
	Rollups(ctx context.Context, s Selection, r Range, detail bool, visit func(*Rollup) error) error
	// LinkTotals visits each of the scope's links that has roll-ups in a range, with their sum.
	LinkTotals(ctx context.Context, s Scope, r Range, visit func(link.ID, Totals)) error
	// Links returns the links that exist among ids, in any order.
	Links(ctx context.Context, ids []link.ID) ([]*link.Link, error)
	VisitRecords
}

// Reports makes reports.
type Reports struct {
	Records Records
	Now     func() time.Time
}

// Point is one step of a series.
type Point struct {
	Start             time.Time
	Clicks, BotClicks int64
}

// Report is a Scope's clicks over a Period.
type Report struct {
	Period
	Interval Interval
	Totals
	Series []Point
	// Previous is the preceding period of the same length, and PreviousTotals are its totals.
	Previous       Period
	PreviousTotals Totals

	limit int
	tops  [lists]top
}

// Report builds the report for a scope. An empty interval picks a default; limit caps the values in
// each list.
func (r Reports) Report(ctx context.Context, scope Scope, p Period, interval Interval, limit int) (*Report, error) {
	if err := link.CheckPage(limit); err != nil {
		return nil, err
	}
	p, err := p.complete(scope, r.Now())
	if err != nil {
		return nil, err
	}
	report := &Report{Period: p, Previous: p.previous(), limit: limit}
	if err := report.initSeries(interval); err != nil {
		return nil, err
	}
	sums := sumsPool.Get().(*sums)
	defer sums.release()
	selection, err := r.selection(ctx, scope)
	for _, span := range p.ranges() {
		if err == nil {
			err = r.Records.Rollups(ctx, selection, span, true, func(rollup *Rollup) error { return report.add(rollup, sums) })
		}
	}
	for _, span := range report.Previous.ranges() {
		if err == nil {
			err = r.Records.Rollups(ctx, selection, span, false, func(rollup *Rollup) error {
				report.PreviousTotals.Add(rollup.Totals)
				return nil
			})
		}
	}
	report.tops = sums.tops(limit)
	return report, err
}

func (r Reports) selection(ctx context.Context, scope Scope) (Selection, error) {
	s := Selection{Scope: scope}
	switch {
	case scope.Link != nil:
		s.Subjects = []Subject{LinkSubject(scope.Link.ID)}
	case !scope.WholeDomains():
	case scope.Domain != nil:
		s.Subjects = []Subject{DomainSubject(*scope.Domain)}
	default:
		domains, err := r.Records.Domains(ctx)
		for name := range domains {
			s.Subjects = append(s.Subjects, DomainSubject(name))
		}
		return s, err
	}
	return s, nil
}

// initSeries chooses the interval and fills Series with empty points.
func (r *Report) initSeries(interval Interval) error {
	switch r.Interval = interval; interval {
	case Hour, Day, Week, Month:
	case "":
		if r.Interval = Day; r.To.Sub(r.From) > 366*DayWidth {
			r.Interval = Month
		}
	default:
		return fault.Bad("interval", "must be hour, day, week or month")
	}
	for start := r.Interval.start(r.From); start.Before(r.To); start = r.Interval.next(start) {
		if len(r.Series) == maxPoints {
			return fault.Bad("interval", "would give more than the limit of %d points; choose a longer one or a shorter period", maxPoints)
		}
		r.Series = append(r.Series, Point{Start: start})
	}
	return nil
}

func (r *Report) pointAt(t time.Time) int {
	return sort.Search(len(r.Series), func(i int) bool { return r.Series[i].Start.After(t) }) - 1
}

func (r *Report) add(rollup *Rollup, sums *sums) error {
	r.Add(rollup.Totals)
	var quarters [256]struct{ clicks, bots int64 }
	if rollup.Width == QuarterWidth {
		quarters[0].clicks, quarters[0].bots = rollup.Clicks, rollup.BotClicks
	}
	err := eachItem(rollup.Detail, func(list List, value []byte, n int64) {
		switch list {
		case quarterClicks:
			quarters[value[0]].clicks += n
		case quarterBots:
			quarters[value[0]].bots += n
		default:
			sums.add(list, value, n)
		}
	})

	// Each point takes the quarters that start before the next point does.
	for i, q, n := r.pointAt(rollup.Start), 0, int(rollup.Width/QuarterWidth); q < n; i++ {
		end := n
		if i+1 < len(r.Series) {
			end = min(n, int((r.Series[i+1].Start.Sub(rollup.Start)+QuarterWidth-1)/QuarterWidth))
		}
		for ; q < end; q++ {
			r.Series[i].Clicks += quarters[q].clicks
			r.Series[i].BotClicks += quarters[q].bots
		}
	}
	return err
}
