package linkstore

import (
	"context"
	"database/sql"
	"slices"

	"pith/internal/link"
	"pith/internal/store/search"
	"pith/internal/store/sqldb"
)

// candidatesPerQuery is a power of two, so that among adds nothing to a full list.
const candidatesPerQuery = 512

// sortingPlan checks every link of a source and keeps the first in the page's order, which suits a small source.
// It reads the source in the given order.
func (s *Store) sortingPlan(q link.Query, src source, order link.Sort) *plan {
	p, r, size := &plan{}, run{}, minStepEntries
	p.step = func(ctx context.Context) (bool, error) {
		r.index = src[0]
		entries, err := s.entriesOf(ctx, r, order, 0, size)
		if err != nil {
			return false, err
		}
		ids := make([]link.ID, len(entries))
		for i, entry := range entries {
			ids[i], r.after = entry.ID, entry
		}
		if len(entries) < size {
			src, r.after = src[1:], nil
		}
		size = min(2*size, candidatesPerQuery)
		p.page, err = s.addCandidates(ctx, q, p.page, ids)
		return len(src) == 0, err
	}
	return p
}

// among is the condition that a link has one of the IDs.
func among(ids []link.ID) sqldb.Conditions {
	return sqldb.Where("l.id IN (?)", search.Padded(sqldb.Int64s(ids)))
}

// addCandidates merges into a page those of the links that match.
func (s *Store) addCandidates(ctx context.Context, q link.Query, page []*link.Link, ids []link.ID) (_ []*link.Link, err error) {
	if len(ids) > 0 && q.Sort.Field == link.ByClicks && isFull(page, q.Limit) {
		ids, err = s.aheadByClicks(ctx, q.Sort, ids, page[len(page)-1])
	}
	if len(ids) == 0 || err != nil {
		return page, err
	}
	return s.addMatches(ctx, q, page, among(ids))
}

// aheadByClicks returns the IDs that come before a link in the order by clicks. It reads only counters, which
// is several times cheaper than reading links.
func (s *Store) aheadByClicks(ctx context.Context, sort link.Sort, ids []link.ID, last *link.Link) ([]link.ID, error) {
	var where sqldb.Conditions
	if low, high := slices.Min(ids), slices.Max(ids); int64(high-low) < 4*int64(len(ids)) {
		where.Add("link_id BETWEEN ? AND ?", int64(low), int64(high))
	} else {
		where.Add("link_id IN (?)", search.Padded(sqldb.Int64s(ids)))
	}
	if sort.Descending { // links with fewer clicks come later, and so may count as having none
		where = where.And(withoutIndex(sqldb.Where("clicks >= ?", last.Clicks), expectFew))
	}
	clicks := map[link.ID]int64{}
	err := s.db.Lists().Replanning().Each(ctx, func(rows *sql.Rows) error {
		var id link.ID
		var n int64
		err := rows.Scan(&id, &n)
		clicks[id] = n
		return err
	}, "SELECT link_id, clicks FROM link_clicks"+where.SQL(), where.Args...)
	return slices.DeleteFunc(slices.Clone(ids), func(id link.ID) bool {
		greater := clicks[id] > last.Clicks || clicks[id] == last.Clicks && id > last.ID
		return greater != sort.Descending
	}), err
}

// addMatches merges into a page the links that match, among those that a condition finds through an index.
func (s *Store) addMatches(ctx context.Context, q link.Query, page []*link.Link, links sqldb.Conditions) ([]*link.Link, error) {
	order := index{column: "l.created_at", id: "l.id"}
	switch q.Sort.Field {
	case link.ByClicks:
		order.column = "COALESCE(c.clicks, 0)"
	case link.ByKey:
		order.column = "l.link_key"
	default:
	}
	var last *link.Position
	if isFull(page, q.Limit) {
		last = q.Sort.PositionOf(page[len(page)-1])
	}
	// With expectFew, a planner sorts these links and does not read all links in order.
	where := links.And(withoutIndex(order.between(s.db.Dialect, q.Sort, q.After, last).And(matching(s.db.Dialect, q.Filter, q.Now)), expectFew))
	query := SelectPage(s.db.Dialect) + where.SQL() + orderBy(q.Sort, order.columns()...) + " LIMIT ?"
	found, err := collectPage(ctx, s.db.Lists().Replanning(), ScanLink, query, append(where.Args, q.Limit)...)
	if len(found) == 0 {
		return page, err
	}
	return q.Sort.Merge(page, found, q.Limit), nil
}
