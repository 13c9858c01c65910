package sqlstore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pith/internal/link"
)

// maxParts bounds the queries for one page.
const maxParts = 64

// mayNotBeActive holds for every link that is not active by its own settings. An index has just these.
const mayNotBeActive = "(l.deleted_at IS NOT NULL OR l.disabled OR l.expires_at IS NOT NULL OR l.click_limit > 0 OR l.starts_at IS NOT NULL)"

// List returns a page of links.
func (s *Store) List(ctx context.Context, q link.Query) ([]*link.Link, error) {
	if len(q.Filter.IDs) > 0 || q.Filter.ExternalID != "" {
		return s.list(ctx, q, conditions{})
	}
	if pieces := piecesOf(q.Filter.Words()); len(pieces) > 0 && s.dialect.family == sqliteFamily {
		return s.search(ctx, q, pieces)
	}
	return s.listInParts(ctx, q)
}

// listInParts merges lists that are each in order in some index, where no index has them all.
func (s *Store) listInParts(ctx context.Context, q link.Query) (links []*link.Link, err error) {
	parts, err := s.partsOf(ctx, q.Filter)
	if err != nil {
		return nil, err
	}
	q.Filter.Reach = nil
	for _, part := range parts {
		page, err := s.list(ctx, q, part)
		if err != nil {
			return nil, err
		}
		links = q.Sort.Merge(links, page, q.Limit)
	}
	return links, nil
}

func (s *Store) partsOf(ctx context.Context, f link.Filter) (parts []conditions, err error) {
	switch {
	case f.Reach != nil:
		for _, team := range f.Reach.Teams {
			parts = append(parts, only("l.team = ?", team))
		}
		return append(parts, only("l.owner = ?", f.Reach.Owner)), nil
	case f.State == "" || f.State == link.AnyState || f.State == link.Active:
		return []conditions{{}}, nil
	case f.State == link.Disabled:
		owners, err := collect(ctx, s.reader, scalar[string], "SELECT name FROM users WHERE disabled LIMIT ?", maxParts)
		if len(owners) == maxParts || err != nil {
			return []conditions{{}}, s.dialect.failure(err)
		}
		for _, owner := range owners {
			parts = append(parts, only("l.owner = ?", owner))
		}
	}
	return append(parts, only(mayNotBeActive)), nil
}

func (s *Store) list(ctx context.Context, q link.Query, part conditions) ([]*link.Link, error) {
	joins, where := s.dialect.filterLinks(q.Filter, q.Now)
	where.terms, where.args = slices.Concat(where.terms, part.terms), slices.Concat(where.args, part.args)
	column, id := "l.created_at", "l.id"
	switch {
	case q.Sort.Field == link.ByClicks:
		column, id = "c.clicks", "c.link_id"
	case q.Sort.Field == link.ByKey && (s.dialect.sharded || q.Filter.State == link.AnyState || q.Filter.State == link.DeletedState):
		column = "l.link_key"
	case q.Sort.Field == link.ByKey: // a link that is not deleted has a row there, and those are in order
		column, joins = "k.link_key", joins+" JOIN link_keys k ON k.link_id = l.id AND k.link_key = l.link_key AND k.domain = l.domain"
	case len(q.Filter.Tags) > 0:
		column, id = "t0.created_at", "t0.link_id"
	}
	direction, op := "ASC", ">"
	if q.Sort.Descending {
		direction, op = "DESC", "<"
	}
	if p := q.After; p != nil {
		var position value = p.Number
		if q.Sort.Field == link.ByKey {
			position = p.Key
		}
		term, args := s.dialect.beyond(column, id, op, position, int64(p.ID))
		where.add(term, args...)
	}
	query := fmt.Sprintf("%s%s%s ORDER BY %s %s, %s %[5]s LIMIT ?", selectLinks(), joins, where.sql(), column, direction, id)
	args := slices.Concat(where.args, []value{q.Limit})
	if s.dialect.family == postgresFamily { // the best plan depends on the values, so none is kept
		args = slices.Insert(args, 0, value(pgx.QueryExecModeDescribeExec))
	}
	links, err := collectPage(ctx, s.reader, scanLink, query, args...)
	return links, s.dialect.failure(err)
}

// Count returns the number of links that match.
func (s *Store) Count(ctx context.Context, f link.Filter, now time.Time) (int64, error) {
	joins, where := s.dialect.filterLinks(f, now)
	n, err := first(ctx, s.reader, scalar[int64], "SELECT COUNT(*)"+fromLinks+joins+where.sql(), where.args...)
	return n, s.dialect.failure(err)
}
