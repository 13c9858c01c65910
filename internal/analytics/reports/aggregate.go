// Package reports answers questions about visits. Every report is built on one call, Records.Aggregate. Time
// zones, rights, top lists and comparisons stay above that call.
package reports

import (
	"context"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
)

// Request says which visits to count, and how to group them.
type Request struct {
	Scope
	Filter click.Filter
	// Edges cut time into spans: span i runs from Edges[i] up to Edges[i+1].
	Edges []rollup.Quarter
	// Only, if set, is the one list that is wanted. The other lists and the visitors are then incomplete.
	Only *click.Dimension
	// ByLink asks for Counts.Links instead of the other counts.
	ByLink bool
	// EveryValue asks for lists that leave out no rare value, which can take as long as a filter.
	EveryValue bool
	// LongLists asks for more than rollup.MaxValues values of a list, on the days that have no roll-ups yet.
	LongLists bool
	// OnlyLeftOut asks for Counts.LeftOut alone, which is quick unless the spans have visits from format 1.
	OnlyLeftOut bool
	// SplitSales asks for Counts.Split.
	SplitSales bool
}

// Counts are the answer to a Request.
type Counts struct {
	// Spans has the totals of each span, and Sums the details of the last.
	Spans []click.Totals
	Sums  rollup.Sums
	// Links has each span's clicks, bots' clicks, visitors and conversions for each link that has any.
	Links map[link.ID][]click.Totals
	// LeftOut has, for each span, the clicks of people and bots that lack the detail for the Filter.
	LeftOut []int64
	// Split has the last span's conversions by link if the request is ByLink, and otherwise by value.
	Split SalesSplit

	// channels is kept from one report to the next.
	channels click.Channels
}

// Records is where reports are read from.
type Records interface {
	// Aggregate counts into an empty Counts.
	Aggregate(ctx context.Context, r Request, into *Counts) error
	// Links returns the links that exist among ids, in any order.
	Links(ctx context.Context, ids []link.ID) ([]*link.Link, error)
	ExternalIDSource
	VisitRecords
	EraseStore
}

// Service makes reports.
type Service struct {
	Records Records
	Now     func() time.Time
}

func edges(times ...time.Time) []rollup.Quarter {
	quarters := make([]rollup.Quarter, len(times))
	for i, t := range times {
		quarters[i] = rollup.QuarterOf(t)
	}
	return quarters
}
