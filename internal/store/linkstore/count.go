package linkstore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// maxCounts bounds the counts that run at once. One may read every link, and pages need the same connections.
const maxCounts = 2

// countUndeleted counts an index's entries, and reads only the links that may have been deleted.
const countUndeleted = "SELECT (SELECT COUNT(*) FROM links) - (SELECT COUNT(*) FROM links l WHERE " + mayNotBeActive + " AND l.deleted_at IS NOT NULL)"

// withCountSlot runs a count once a slot is free.
func (s *Store) withCountSlot(ctx context.Context, count func() error) error {
	select {
	case s.counting <- struct{}{}:
		defer func() { <-s.counting }()
		return count()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Count returns the number of links that match.
func (s *Store) Count(ctx context.Context, f link.Filter, now time.Time) (total int64, err error) {
	err = s.withCountSlot(ctx, func() (err error) {
		if f.Empty() && f.Reach == nil && f.State == "" {
			total, err = sqldb.First(ctx, s.searchReaders()[0], sqldb.Scalar[int64], countUndeleted)
			return err
		}
		return EachMatch(ctx, s.searchReaders(), link.Selection{Filter: f}, now, "COUNT(*)", func(rows *sql.Rows) error {
			n, err := sqldb.Scalar[int64](rows)
			total += n
			return err
		})
	})
	return total, s.db.Failure(err)
}

// Totals counts the selected links and their clicks.
func (s *Store) Totals(ctx context.Context, sel link.Selection, now time.Time) (total link.Totals, err error) {
	err = s.withCountSlot(ctx, func() error {
		return EachMatch(ctx, s.searchReaders(), sel, now, sumLinks, func(rows *sql.Rows) error {
			var t link.Totals
			err := rows.Scan(&t.Links, &t.Clicks, &t.BotClicks)
			total = total.Plus(t)
			return err
		})
	})
	return total, s.db.Failure(err)
}

// EachMatch selects columns of FromLinks for the selected links, in any order. It may divide the links among
// several queries, so an aggregate may give several rows, or none. readers are as for search.Begin.
func EachMatch(ctx context.Context, readers []sqldb.Session, sel link.Selection, now time.Time, columns string, scan func(*sql.Rows) error) error {
	if sel.ChecksHosts() {
		return eachCheckingHosts(ctx, readers, sel, now, columns, scan)
	}
	return eachMatch(ctx, readers, sel, sqldb.Conditions{}, now, columns, scan)
}

// eachMatch is EachMatch by SQL alone, with further conditions.
func eachMatch(ctx context.Context, readers []sqldb.Session, sel link.Selection, more sqldb.Conditions, now time.Time, columns string, scan func(*sql.Rows) error) error {
	s, f := readers[0].Replanning(), sel.Filter
	query := "SELECT " + columns
	checking := func(links sqldb.Conditions) error {
		where := links.And(withoutIndex(matching(s.Dialect, f, now).And(beyondFilter(sel, now)).And(more), expectFew))
		return s.Each(ctx, scan, query+fromFewLinks(s.Dialect)+where.SQL(), where.Args...)
	}
	if few, err := fewLinks(ctx, s, f); err != nil {
		return err
	} else if len(few.Terms) > 0 {
		return checking(few)
	}
	// An index of the engine's own may have far fewer links than the search index names.
	ownIndex := f.Reach != nil || f.Owner+f.Team != "" || f.Domain != nil && *f.Domain != ""
	candidates, found, err := allCandidates(ctx, readers, f, !ownIndex)
	if err != nil {
		return err
	} else if !found {
		joins, where := selectedLinks(s.Dialect, sel, now)
		where = where.And(more)
		return s.Each(ctx, scan, query+FromLinks+joins+where.SQL(), where.Args...)
	}
	for ids := range slices.Chunk(candidates, candidatesPerQuery) {
		if err := checking(among(ids)); err != nil {
			return err
		}
	}
	return nil
}
