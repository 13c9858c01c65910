package sqlstore

import (
	"database/sql"
	"strings"
	"unicode/utf8"

	"pith/internal/link"
)

// Each list of columns stands beside the functions that write and read it in the same order.

const targetColumns = "link_key, domain, version, link_id, owner, custom, deleted, url, expires_at, redirect_status, forward_query, controls"

func keysTable() table {
	return table{"link_keys", "link_key, domain", targetColumns + ", key_length, recyclable_from"}
}

func keyRow(r link.KeyRecord) []value {
	return []value{
		r.Key, r.Domain, r.Version, int64(r.LinkID), r.Owner, r.Custom, r.Deleted, r.URL, micros(r.ExpiresAt), r.Status, r.ForwardQuery, r.Controls.Encode(),
		utf8.RuneCountInString(r.Key), micros(r.RecyclableFrom),
	}
}

func scanTarget(rows *sql.Rows) (*link.Target, error) {
	t := &link.Target{}
	var controls string
	err := rows.Scan(&t.Key, &t.Domain, &t.Version, &t.LinkID, &t.Owner, &t.Custom, &t.Deleted, &t.URL, timeColumn{&t.ExpiresAt}, &t.Status, &t.ForwardQuery, &controls)
	if err == nil {
		t.Controls, err = link.DecodeControls(controls)
	}
	return t, err
}

const storedLinkColumns = "id, domain, link_key, aliases, origin, generated_key, owner, team, created_at, version, scope, deleted_at, ends_at, " +
	"expires_at, redirect_status, forward_query, external_id, url, title, notes, tags, controls, spent"

// The last columns repeat what the others hold, for conditions in SQL.
func linksTable() table {
	return table{"links", "id", storedLinkColumns + ", starts_at, disabled, click_limit, search_text"}
}

func linkRow(l *link.Link) []value {
	return []value{
		int64(l.ID), l.Domain, l.Key, strings.Join(l.Aliases, "\n"), string(l.Origin), l.Generated, l.Owner, orNull(l.Team),
		micros(l.CreatedAt), l.Version, l.Scope, micros(l.DeletedAt), micros(l.EndsAt),
		micros(l.ExpiresAt), l.RedirectStatus, l.ForwardQuery, orNull(l.ExternalID),
		l.URL, l.Title, l.Notes, strings.Join(l.Tags, "\n"), l.Encode(), l.Spent,
		micros(l.StartsAt), l.Disabled, l.MaxClicks, l.SearchText(),
	}
}

// fromLinks names links as l, and their counters as c.
const fromLinks = " FROM links l JOIN link_clicks c ON c.link_id = l.id"

func selectLinks() string {
	return "SELECT l." + strings.ReplaceAll(storedLinkColumns, ", ", ", l.") + ", c.clicks, c.bot_clicks, c.free_clicks, c.imported_clicks, c.erased_imports, c.first_at, c.last_at" + fromLinks
}

func scanLink(rows *sql.Rows) (*link.Link, error) {
	l := &link.Link{}
	var externalID, team sql.NullString
	var aliases, tags, encoded string
	err := rows.Scan(
		&l.ID, &l.Domain, &l.Key, &aliases, &l.Origin, &l.Generated, &l.Owner, &team,
		timeColumn{&l.CreatedAt}, &l.Version, &l.Scope, timeColumn{&l.DeletedAt}, timeColumn{&l.EndsAt},
		timeColumn{&l.ExpiresAt}, &l.RedirectStatus, &l.ForwardQuery, &externalID, &l.URL, &l.Title, &l.Notes, &tags, &encoded, &l.Spent,
		&l.Clicks, &l.BotClicks, &l.FreeClicks, &l.ImportedClicks, &l.ErasedImports, timeColumn{&l.FirstClickAt}, timeColumn{&l.LastClickAt},
	)
	if err != nil {
		return nil, err
	}
	l.ExternalID, l.Team, l.Aliases, l.Tags = externalID.String, team.String, lines(aliases), lines(tags)
	controls, err := link.DecodeControls(encoded)
	if controls != nil {
		l.Controls = *controls
	}
	return l, err
}

func orNull(text string) sql.NullString { return sql.NullString{String: text, Valid: text != ""} }

func lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

func tagsTable() table {
	return table{"link_tags", "tag, created_at, link_id", "tag, created_at, link_id"}
}

func tagRow(l *link.Link, tag string) []value { return []value{tag, micros(l.CreatedAt), int64(l.ID)} }
