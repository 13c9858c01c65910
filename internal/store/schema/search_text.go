package sqlstore

import (
	"context"
	"database/sql"

	"pith/internal/link"
)

// createSearch is the part of the first migration that differs wholly between engines.
func (s session) createSearch(ctx context.Context) error {
	switch s.family {
	case postgresFamily:
		return s.applyStatements(ctx, []string{`DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS pg_trgm;
			CREATE INDEX IF NOT EXISTS links_search ON links USING gin (search_text gin_trgm_ops, LOWER(url) gin_trgm_ops);
			EXCEPTION WHEN OTHERS THEN NULL; END $$`})
	case sqliteFamily:
		const trigger, queue = "CREATE TRIGGER IF NOT EXISTS link_search_", " BEGIN INSERT OR IGNORE INTO link_search_queue VALUES "
		const stale = "(old.id, old.search_text || ' ' || LOWER(old.url))"
		return s.applyStatements(ctx, []string{
			"CREATE VIRTUAL TABLE IF NOT EXISTS link_search USING fts5(text, content='', columnsize=0, detail=none, tokenize='trigram case_sensitive 1')",
			"INSERT INTO link_search (link_search, rank) VALUES ('automerge', 8)",
			"CREATE TABLE IF NOT EXISTS link_search_queue (link_id INTEGER PRIMARY KEY, stale TEXT)",
			trigger + "insert AFTER INSERT ON links" + queue + "(new.id, NULL); END",
			trigger + "update AFTER UPDATE OF search_text, url ON links WHEN old.search_text <> new.search_text OR old.url <> new.url" + queue + stale + "; END",
			trigger + "delete AFTER DELETE ON links" + queue + stale + ", (-1, NULL); END",
		})
	case mysqlFamily:
	}
	return nil
}

// upgradeSearch drops the first search index, and leaves the new one to background jobs.
func (s session) upgradeSearch(ctx context.Context) error {
	var statements []string
	switch s.family {
	case postgresFamily:
		statements = []string{"DROP INDEX IF EXISTS links_search"}
	case sqliteFamily:
		statements = append([]string{
			"DROP TRIGGER IF EXISTS link_search_insert", "DROP TRIGGER IF EXISTS link_search_update", "DROP TRIGGER IF EXISTS link_search_delete",
			"DROP TABLE IF EXISTS link_search", "DROP TABLE IF EXISTS link_search_queue",
		}, sqliteSearchSchema()...)
	case mysqlFamily:
	}
	if err := s.applyStatements(ctx, statements); err != nil {
		return err
	}
	return s.refreshSearchText(ctx)
}

// refreshSearchText rewrites the search text of the links that have rules, variants or a fallback.
func (s session) refreshSearchText(ctx context.Context) error {
	// The columns are named here because storedLinkColumns may have some that a later migration adds.
	const query = `SELECT id, link_key, aliases, url, title, notes, tags, COALESCE(external_id, ''), controls FROM links
		WHERE id > ? AND controls LIKE '%url":%' ORDER BY id LIMIT 100`
	for after := link.ID(0); ; {
		links, err := collect(ctx, s, scanSearchable, query, int64(after))
		if err != nil || len(links) == 0 {
			return err
		}
		for _, l := range links {
			if _, err := s.exec(ctx, "UPDATE links SET search_text = ? WHERE id = ?", l.SearchText(), int64(l.ID)); err != nil {
				return err
			}
			after = l.ID
		}
	}
}

func scanSearchable(rows *sql.Rows) (*link.Link, error) {
	l := &link.Link{}
	var aliases, tags, encoded string
	if err := rows.Scan(&l.ID, &l.Key, &aliases, &l.URL, &l.Title, &l.Notes, &tags, &l.ExternalID, &encoded); err != nil {
		return nil, err
	}
	controls, err := link.DecodeControls(encoded)
	l.Aliases, l.Tags, l.Controls = lines(aliases), lines(tags), *controls
	return l, err
}
