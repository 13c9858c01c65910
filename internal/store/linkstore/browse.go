package linkstore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

const (
	sumLinks = "COUNT(*), COALESCE(SUM(c.clicks), 0), COALESCE(SUM(c.bot_clicks), 0)"
	// shufflePrime is the modulus for the random order: each ID is multiplied by one random factor, modulo
	// this prime.
	shufflePrime = 1_000_000_007
)

// selectedLinks returns the joins and the conditions of a selection, for a query on FromLinks.
func selectedLinks(d sqldb.Dialect, sel link.Selection, now time.Time) (string, sqldb.Conditions) {
	joins, where := filterLinks(d, sel.Filter, now)
	return joins, where.And(beyondFilter(sel, now))
}

// beyondFilter returns the conditions that a selection adds to its filter.
func beyondFilter(sel link.Selection, now time.Time) (where sqldb.Conditions) {
	count := func(tags []string, is string) {
		if len(tags) > 0 {
			where.Add("(SELECT COUNT(*) FROM link_tags t WHERE t.link_id = l.id AND t.created_at = l.created_at AND t.tag IN (?)) "+is, sqldb.Strings(tags))
		}
	}
	count(sel.AnyTag, "> 0")
	count(sel.NoTag, "= 0")
	count(sel.NotAllTags, fmt.Sprint("< ", len(sel.NotAllTags)))
	if sel.Visited {
		where.Add("c.link_id IS NOT NULL")
	}
	if sel.Unexpired {
		where.Add("(l.expires_at IS NULL OR l.expires_at > ?)", now.UnixMicro())
	}
	if sel.Unspent {
		where.Add("(l.click_limit = 0 OR l.spent + COALESCE(c.free_clicks, 0) < l.click_limit)")
	}
	return where
}

// Browse returns a page of the selected links, by offset.
func (s *Store) Browse(ctx context.Context, sel link.Selection, order link.Sort, w link.Window, now time.Time) (_ []*link.Link, err error) {
	if sel.Filter, err = s.narrow(ctx, sel.Filter); err != nil {
		return nil, err
	}
	column := "l.created_at"
	switch order.Field {
	case link.ByClicks:
		return s.browseByClicks(ctx, sel, order, w, now)
	case link.ByAllClicks:
		column = "COALESCE(c.clicks + c.bot_clicks, 0)"
	case link.ByKey:
		column = "l.link_key"
	case link.ByURL:
		column = "l.url"
	case link.ByTitle:
		column = "LOWER(l.title)"
	case link.AtRandom:
		column = fmt.Sprintf("l.id %% %[1]d * %d %% %[1]d", shufflePrime, 1+rand.Int64N(shufflePrime-1))
	case link.ByCreation:
	}
	joins, where := selectedLinks(s.db.Dialect, sel, now)
	query := SelectLinks() + joins + where.SQL() + orderBy(order, column, "l.id") + " LIMIT ? OFFSET ?"
	links, err := collectPage(ctx, s.db.Lists(), ScanLink, query, append(where.Args, w.Limit, w.Skip)...)
	return links, s.db.Failure(err)
}
