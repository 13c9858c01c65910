package linkstore

import (
	"fmt"
	"strings"
	"time"

	"pith/internal/link"
	"pith/internal/store/search"
	"pith/internal/store/sqldb"
)

// stateOfLink is Link.State in SQL. Both its arguments are the current time.
const stateOfLink = "CASE WHEN l.deleted_at IS NOT NULL THEN 'deleted' " +
	"WHEN l.disabled OR " + ownerIsDisabled + " THEN 'disabled' WHEN l.expires_at <= ? THEN 'expired'" +
	" WHEN l.click_limit > 0 AND l.spent + COALESCE(c.free_clicks, 0) >= l.click_limit THEN 'used_up' WHEN l.starts_at > ? THEN 'scheduled' ELSE 'active' END"

// unclicked holds for a link that no person has clicked, which may have no counter.
const unclicked = "COALESCE(c.clicks, 0) = 0"

// filterLinks returns the joins and conditions of a filter, for a query on FromLinks. If the filter ChecksHosts,
// they let too many links pass; List and EachMatch are exact.
func filterLinks(d sqldb.Dialect, f link.Filter, now time.Time) (joins string, where sqldb.Conditions) {
	for i, tag := range f.Tags {
		joins += fmt.Sprintf(" JOIN link_tags t%[1]d ON t%[1]d.link_id = l.id AND t%[1]d.created_at = l.created_at", i)
		where.Add(fmt.Sprintf("t%d.tag = ?", i), tag)
	}
	return joins, where.And(besidesTags(d, f, now))
}

// matching is filterLinks without joins, for links that have been found in another way.
func matching(d sqldb.Dialect, f link.Filter, now time.Time) sqldb.Conditions {
	where := besidesTags(d, f, now)
	for _, tag := range f.Tags { // for EXISTS, PostgreSQL might first read all the tag's links into a hash table
		where.Add("(SELECT COUNT(*) FROM link_tags t WHERE t.tag = ? AND t.created_at = l.created_at AND t.link_id = l.id) > 0", tag)
	}
	return where
}

// selectivity is a comparison that is true of 1 and false of 0. Planners guess from it how many rows will pass.
type selectivity string

const (
	expectFew  selectivity = "= 1"
	expectMost selectivity = "<> 0"
)

// withoutIndex wraps conditions so that a planner can use no index for them.
func withoutIndex(c sqldb.Conditions, guess selectivity) sqldb.Conditions {
	if len(c.Terms) == 0 {
		return c
	}
	return sqldb.Where("CASE WHEN "+strings.Join(c.Terms, " AND ")+" THEN 1 ELSE 0 END "+string(guess), c.Args...)
}

func besidesTags(d sqldb.Dialect, f link.Filter, now time.Time) (where sqldb.Conditions) {
	switch f.State {
	case link.AnyState:
	case "":
		where.Add("l.deleted_at IS NULL")
	default:
		where.Add(stateOfLink+" = ?", now.UnixMicro(), now.UnixMicro(), string(f.State))
	}
	if len(f.IDs) > 0 {
		where.Add("l.id IN (?)", sqldb.Int64s(f.IDs))
	}
	if f.Domain != nil {
		where = where.And(inDomain(*f.Domain))
	}
	if f.Reach != nil {
		where.Add("(l.owner = ? OR l.team IN (?))", f.Reach.Owner, sqldb.Strings(f.Reach.Teams))
	}
	if f.Owner != "" {
		where.Add("l.owner = ?", f.Owner)
	}
	if f.Team != "" {
		where.Add("l.team = ?", f.Team)
	}
	if f.Key != "" {
		where.Add("l.link_key = ?", f.Key)
	}
	if f.ExternalID != "" {
		where.Add("l.external_id = ?", f.ExternalID)
	}
	if f.URL != "" {
		where.Add("l.url IN (?)", sqldb.Strings(f.URLs()))
	}
	if f.Clicked != nil && *f.Clicked {
		where.Add("c.clicks > 0")
	} else if f.Clicked != nil {
		where.Add(unclicked)
	}
	if f.Health == link.Unchecked {
		where.Add("l.health IS NULL")
	} else if f.Health != "" {
		where.Add("l.health = ?", string(f.Health))
	}
	from, until := periodOf(f, "l.created_at")
	where = where.And(from).And(until).And(narrowByBlocked(d, f))
	for _, word := range f.Words() {
		term, args := search.HasWord(d, word, f.Named[word])
		where.Add(term, args...)
	}
	return where
}

func inDomain(domain string) sqldb.Conditions {
	where := sqldb.Where("l.domain = ?", domain)
	if domain != "" {
		where.Add("l.domain <> ''") // or SQLite would not see that its index applies
	}
	return where
}

func periodOf(f link.Filter, column string) (from, until sqldb.Conditions) {
	if !f.CreatedAfter.IsZero() {
		from.Add(column+" >= ?", f.CreatedAfter.UnixMicro())
	}
	if !f.CreatedBefore.IsZero() {
		until.Add(column+" < ?", f.CreatedBefore.UnixMicro())
	}
	return from, until
}
