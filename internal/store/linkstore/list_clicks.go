package linkstore

import (
	"context"
	"slices"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// byClicks is the links that a person has clicked.
func byClicks() index {
	return index{table: countersAsC, name: "link_clicks_ranked", column: "c.clicks", id: "c.link_id", floor: sqldb.Where("c.clicks > 0")}
}

// clicksRuns returns the two parts of the order by clicks. Links with no clicks may have no counter, so they are
// read by ID, and the others from the counters' index.
func clicksRuns(sort link.Sort) []index {
	runs := []index{
		{table: linksAsL, name: primaryKey, id: "l.id", check: sqldb.Where(unclicked)},
		byClicks(),
	}
	if sort.Descending {
		slices.Reverse(runs)
	}
	return runs
}

func (s *Store) browseByClicks(ctx context.Context, sel link.Selection, sort link.Sort, w link.Window, now time.Time) (links []*link.Link, err error) {
	joins, filter := selectedLinks(s.db.Dialect, sel, now)
	for i, run := range clicksRuns(sort) {
		where := filter.And(run.floor).And(run.check)
		query := SelectLinks() + joins + where.SQL() + orderBy(sort, run.columns()...) + " LIMIT ? OFFSET ?"
		links, err = extendPage(ctx, s.db.Lists(), links, ScanLink, query, slices.Concat(where.Args, []sqldb.Value{w.Limit - int64(len(links)), w.Skip})...)
		if err != nil || i > 0 || int64(len(links)) == w.Limit {
			break
		}
		skipped := w.Skip
		if len(links) == 0 && w.Skip > 0 {
			if skipped, err = sqldb.First(ctx, s.db.Lists(), sqldb.Scalar[int64], "SELECT COUNT(*)"+FromLinks+joins+where.SQL(), where.Args...); err != nil {
				break
			}
		}
		w.Skip = max(0, w.Skip-skipped)
	}
	return links, s.db.Failure(err)
}
