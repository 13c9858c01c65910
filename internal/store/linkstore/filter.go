package sqlstore

import (
	"fmt"
	"strings"
	"time"

	"pith/internal/account"
	"pith/internal/link"
)

// conditions build a WHERE clause.
type conditions struct {
	terms []string
	args  []value
}

func only(term string, args ...value) conditions { return conditions{[]string{term}, args} }

func (c *conditions) add(term string, args ...value) {
	c.terms, c.args = append(c.terms, term), append(c.args, args...)
}

func (c *conditions) sql() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}

// stateOfLink is Link.State, and takes the time twice.
const stateOfLink = "CASE WHEN l.deleted_at IS NOT NULL THEN 'deleted' " +
	"WHEN l.disabled OR l.owner IN (SELECT name FROM users WHERE disabled) THEN 'disabled' WHEN l.expires_at <= ? THEN 'expired'" +
	" WHEN l.click_limit > 0 AND l.spent + c.free_clicks >= l.click_limit THEN 'used_up' WHEN l.starts_at > ? THEN 'scheduled' ELSE 'active' END"

// filterLinks narrows a query that has fromLinks.
func (d *dialect) filterLinks(f link.Filter, now time.Time) (joins string, where conditions) {
	for i, tag := range f.Tags {
		joins += fmt.Sprintf(" JOIN link_tags t%[1]d ON t%[1]d.link_id = l.id AND t%[1]d.created_at = l.created_at", i)
		where.add(fmt.Sprintf("t%d.tag = ?", i), tag)
	}
	switch f.State {
	case link.AnyState:
	case "":
		where.add("l.deleted_at IS NULL")
	default:
		where.add(stateOfLink+" = ?", now.UnixMicro(), now.UnixMicro(), string(f.State))
	}
	if len(f.IDs) > 0 {
		where.add("l.id IN "+marks(len(f.IDs)), numbers(f.IDs)...)
	}
	if f.Domain != nil {
		if where.add("l.domain = ?", *f.Domain); *f.Domain != "" {
			where.add("l.domain <> ''") // or SQLite would not see that its index applies
		}
	}
	if f.Reach != nil {
		term, args := within(f.Reach)
		where.add(term, args...)
	}
	if f.Owner != "" {
		where.add("l.owner = ?", f.Owner)
	}
	if f.Team != "" {
		where.add("l.team = ?", f.Team)
	}
	if f.Key != "" {
		where.add("l.link_key = ?", f.Key)
	}
	if f.ExternalID != "" {
		where.add("l.external_id = ?", f.ExternalID)
	}
	if !f.CreatedAfter.IsZero() {
		where.add("l.created_at >= ?", f.CreatedAfter.UnixMicro())
	}
	if !f.CreatedBefore.IsZero() {
		where.add("l.created_at < ?", f.CreatedBefore.UnixMicro())
	}
	for _, word := range f.Words() {
		term, args := d.hasWord(word, f.Named[word])
		where.add(term, args...)
	}
	return joins, where
}

// within is the condition that a link, as l, is in a Reach.
func within(reach *account.Reach) (string, []value) {
	args := []value{reach.Owner, ""} // no link's team is "", and the list cannot be empty
	for _, team := range reach.Teams {
		args = append(args, team)
	}
	return "(l.owner = ? OR l.team IN " + marks(len(args)-1) + ")", args
}
