package linkstore

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// A step of an ordered plan reads a few entries for each link of the page at first, and then twice as many each time.
const (
	entriesPerLink = 4
	minStepEntries = 64
	maxStepEntries = 8192
)

// orderedPlan reads links in the page's order until the page is full, which suits a filter that many of them
// pass. If it is alone, and so need not take turns, it reads a whole run in one step.
func (s *Store) orderedPlan(q link.Query, runs []run, alone bool) *plan {
	p, entries := &plan{}, max(minStepEntries, entriesPerLink*q.Limit)
	p.step = func(ctx context.Context) (done bool, err error) {
		if len(runs) == 0 {
			return true, nil
		}
		var last *link.Position
		if !alone {
			ahead, err := s.entriesOf(ctx, runs[0], q.Sort, entries-1, 1)
			if err != nil {
				return false, err
			}
			if entries = min(2*entries, maxStepEntries); len(ahead) > 0 {
				last = ahead[0]
			}
		}
		found, err := s.matchesIn(ctx, q, runs[0], last)
		if runs[0].after = last; last == nil {
			runs = runs[1:]
		}
		p.page = q.Sort.Merge(p.page, found, q.Limit) // a link that was clicked meanwhile may come twice
		return len(runs) == 0 || isFull(p.page, q.Limit), err
	}
	return p
}

// mergingPlan has an ordered plan for each index of a source, such as each of a member's teams, and merges their pages.
func (s *Store) mergingPlan(q link.Query, src source, alone bool) *plan {
	var parts []*plan
	for _, x := range src {
		parts = append(parts, s.orderedPlan(q, []run{{x, q.After}}, alone))
	}
	p := &plan{}
	p.step = func(ctx context.Context) (bool, error) {
		done, err := parts[0].step(ctx)
		if done {
			p.page = q.Sort.Merge(p.page, parts[0].page, q.Limit)
			parts[0], parts = nil, parts[1:]
		}
		return len(parts) == 0, err
	}
	return p
}

// entriesOf returns the positions of a run's next entries, after skipping some. It reads the index alone.
func (s *Store) entriesOf(ctx context.Context, r run, sort link.Sort, skip, limit int) ([]*link.Position, error) {
	where := r.between(s.db.Dialect, sort, r.after, nil)
	query := "SELECT " + strings.Join(r.columns(), ", ") + r.fromAlone(s.db.Dialect) + where.SQL() + orderBy(sort, r.columns()...) +
		" LIMIT " + s.db.RowCount() + " OFFSET " + s.db.RowCount()
	return sqldb.Collect(ctx, s.db.Lists().Replanning(), func(rows *sql.Rows) (*link.Position, error) {
		p := &link.Position{}
		switch {
		case r.column == "":
			return p, rows.Scan(&p.ID)
		case sort.Field == link.ByKey:
			return p, rows.Scan(&p.Key, &p.ID)
		}
		return p, rows.Scan(&p.Number, &p.ID)
	}, query, append(slices.Clip(where.Args), limit, skip)...)
}

// matchesIn returns a page of the links of a run that match, up to the entry last if that is not nil.
func (s *Store) matchesIn(ctx context.Context, q link.Query, r run, last *link.Position) ([]*link.Link, error) {
	f := q.Filter
	f.Tags = slices.DeleteFunc(slices.Clone(f.Tags), func(tag string) bool { return tag == r.tag })
	// With expectMost, a planner reads the index in order and does not sort the table.
	where := r.between(s.db.Dialect, q.Sort, r.after, last).And(withoutIndex(r.check.And(matching(s.db.Dialect, f, q.Now)), expectMost))
	query := selectLinkColumns() + r.from(s.db.Dialect) + where.SQL() + orderBy(q.Sort, r.columns()...) + " LIMIT " + s.db.RowCount()
	return collectPage(ctx, s.db.Lists().Replanning(), ScanLink, query, append(where.Args, q.Limit)...)
}
