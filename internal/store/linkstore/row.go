package linkstore

import (
	"database/sql"
	"strings"

	"pith/internal/link"
	"pith/internal/store/search"
	"pith/internal/store/sqldb"
)

// Each list of columns stands beside the functions that write and read it in the same order.

const storedLinkColumns = "id, domain, link_key, aliases, origin, generated_key, owner, team, created_at, version, scope, deleted_at, ends_at, " +
	"expires_at, redirect_status, forward_query, external_id, url, title, notes, tags, controls, spent, token"

// linksTable holds the links. Its last columns repeat data from the others, for conditions in SQL.
func linksTable() sqldb.Table {
	return sqldb.Table{Name: "links", Key: "id", Columns: storedLinkColumns + ", starts_at, disabled, click_limit, may_stop, reuse_hash, search_text, findings, health"}
}

// linkRow returns a link's row of linksTable.
func linkRow(l *link.Link) []sqldb.Value {
	var reuseHash sqldb.Value
	if !l.Deleted() {
		reuseHash = l.SettingsHash().Short()
	}
	mayStop := l.Deleted() || l.Disabled || !l.ExpiresAt.IsZero() || l.MaxClicks > 0 || !l.StartsAt.IsZero()
	return []sqldb.Value{
		int64(l.ID), l.Domain, l.Key, strings.Join(l.Aliases, "\n"), string(l.Origin), l.Generated, l.Owner, sqldb.NullIfEmpty(l.Team),
		sqldb.Micros(l.CreatedAt), l.Version, l.Scope, sqldb.Micros(l.DeletedAt), sqldb.Micros(l.EndsAt),
		sqldb.Micros(l.ExpiresAt), l.RedirectStatus, l.ForwardQuery, sqldb.NullIfEmpty(l.ExternalID),
		l.URL, l.Title, l.Notes, strings.Join(l.Tags, "\n"), l.Encode(), l.Spent, sqldb.NullIfEmpty(l.Token),
		sqldb.Micros(l.StartsAt), l.Disabled, l.MaxClicks, mayStop, reuseHash, search.Column(l),
		l.Findings.Encode(), sqldb.NullIfEmpty(string(l.Health)),
	}
}

// FromLinks names links as l, and their counters as c. A link that nobody has clicked may have no counter,
// and its c.clicks is then NULL.
const FromLinks = " FROM links l LEFT JOIN link_clicks c ON c.link_id = l.id"

// fromFewLinks is FromLinks for a query that reads a small part of the links.
func fromFewLinks(d sqldb.Dialect) string { return " FROM links l" + lookUpCounter(d) }

func lookUpCounter(d sqldb.Dialect) string {
	return d.JoinByKey(sqldb.Join{Table: "link_clicks", Alias: "c", Key: "link_id", Value: "l.id", Optional: true})
}

// SelectLinks begins a query for ScanLink.
func SelectLinks() string { return selectLinkColumns() + FromLinks }

// SelectPage is SelectLinks for one of many pages, none of which may read all the counters.
func SelectPage(d sqldb.Dialect) string { return selectLinkColumns() + fromFewLinks(d) }

func selectLinkColumns() string {
	return "SELECT l." + strings.ReplaceAll(storedLinkColumns, ", ", ", l.") + ", COALESCE(c.clicks, 0), COALESCE(c.bot_clicks, 0), " +
		"COALESCE(c.free_clicks, 0), COALESCE(c.imported_clicks, 0), COALESCE(c.erased_imports, 0), c.first_at, c.last_at, l.findings"
}

// ScanLink scans a row of SelectLinks.
func ScanLink(rows *sql.Rows) (*link.Link, error) {
	l := &link.Link{}
	var externalID, team, token sql.NullString
	var aliases, tags, encoded, findings string
	err := rows.Scan(
		&l.ID, &l.Domain, &l.Key, &aliases, &l.Origin, &l.Generated, &l.Owner, &team,
		sqldb.ScanTime(&l.CreatedAt), &l.Version, &l.Scope, sqldb.ScanTime(&l.DeletedAt), sqldb.ScanTime(&l.EndsAt),
		sqldb.ScanTime(&l.ExpiresAt), &l.RedirectStatus, &l.ForwardQuery, &externalID, &l.URL, &l.Title, &l.Notes, &tags, &encoded, &l.Spent, &token,
		&l.Clicks, &l.BotClicks, &l.FreeClicks, &l.ImportedClicks, &l.ErasedImports, sqldb.ScanTime(&l.FirstClickAt), sqldb.ScanTime(&l.LastClickAt),
		&findings,
	)
	if err != nil {
		return nil, err
	}
	l.ExternalID, l.Team, l.Token, l.Aliases, l.Tags = externalID.String, team.String, token.String, sqldb.Lines(aliases), sqldb.Lines(tags)
	found, err := link.DecodeFindings(findings)
	if err != nil {
		return nil, err
	}
	l.SetFindings(found)
	controls, err := link.DecodeControls(encoded)
	if controls != nil {
		l.Controls = *controls
	}
	return l, err
}

// tagsTable has a row for each tag of each link, ordered by tag and then by the link's age.
func tagsTable() sqldb.Table {
	return sqldb.Table{Name: "link_tags", Key: "tag, created_at, link_id", Columns: "tag, created_at, link_id"}
}

func tagRow(l *link.Link, tag string) []sqldb.Value {
	return []sqldb.Value{tag, sqldb.Micros(l.CreatedAt), int64(l.ID)}
}
