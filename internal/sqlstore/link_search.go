package sqlstore

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"pith/internal/link"
)

// A search is always judged by LIKE. An index of three-letter pieces only narrows the rows that are
// read: PostgreSQL's planner uses its own, SQLite's is asked here, and MySQL has none.
const (
	// searchBacklog links are indexed at once, which costs far less than one at a time. Until then
	// every search reads them.
	searchBacklog = 500
	// fewCandidates can be read and sorted faster than a page of them is found by going in order.
	fewCandidates = 2000
	// scanPatience is how long the first try at going in order may take.
	scanPatience = 50 * time.Millisecond
	// candidateCost is about what reading and sorting one takes.
	candidateCost = 4 * time.Microsecond
	maxPieces     = 64
	// The index reads all the links that have any piece that it is asked about, so it is asked about few.
	askedPieces = 4
)

func searchable(row string) string { return row + ".search_text || ' ' || LOWER(" + row + ".url)" }

// searchSchema is the part of the first migration that differs wholly between engines.
func (d *dialect) searchSchema() []string {
	switch d.family {
	case postgresFamily: // without the extension, or the right to create it, searches read every link
		return []string{`DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS pg_trgm;
			CREATE INDEX IF NOT EXISTS links_search ON links USING gin (search_text gin_trgm_ops, LOWER(url) gin_trgm_ops);
			EXCEPTION WHEN OTHERS THEN NULL; END $$`}
	case sqliteFamily:
		// A row of the queue holds the text that the index has for the link. The ID -1 says that a link was purged.
		const trigger, queue = "CREATE TRIGGER IF NOT EXISTS link_search_", " BEGIN INSERT OR IGNORE INTO link_search_queue VALUES "
		return []string{
			"CREATE VIRTUAL TABLE IF NOT EXISTS link_search USING fts5(text, content='', columnsize=0, detail=none, tokenize='trigram case_sensitive 1')",
			"INSERT INTO link_search (link_search, rank) VALUES ('automerge', 8)",
			"CREATE TABLE IF NOT EXISTS link_search_queue (link_id INTEGER PRIMARY KEY, stale TEXT)",
			trigger + "insert AFTER INSERT ON links" + queue + "(new.id, NULL); END",
			trigger + "update AFTER UPDATE OF search_text, url ON links WHEN old.search_text <> new.search_text OR old.url <> new.url" +
				queue + "(old.id, " + searchable("old") + "); END",
			trigger + "delete AFTER DELETE ON links" + queue + "(old.id, " + searchable("old") + "), (-1, NULL); END",
		}
	case mysqlFamily:
	}
	return nil
}

// updateSearch empties SQLite's queue if it is long. After a purge it does so at once, and in the
// slower way that overwrites what it removes.
func (tx *transaction) updateSearch(ctx context.Context) error {
	if tx.family != sqliteFamily {
		return nil
	}
	waiting, err := first(ctx, tx.session, scalar[int], "SELECT COUNT(*) FROM link_search_queue")
	if waiting == 0 || err != nil {
		return err
	}
	purged, err := tx.exec(ctx, "DELETE FROM link_search_queue WHERE link_id = ?", -1)
	if purged == 0 && waiting < searchBacklog || err != nil {
		return err
	}
	if _, err = tx.exec(ctx, "INSERT INTO link_search (link_search, rank) VALUES ('secure-delete', ?)", purged); err != nil {
		return err
	}
	_, err = tx.exec(ctx, "INSERT INTO link_search (link_search, rowid, text) SELECT 'delete', link_id, stale FROM link_search_queue WHERE stale IS NOT NULL;"+
		"INSERT INTO link_search (rowid, text) SELECT l.id, "+searchable("l")+" FROM link_search_queue q CROSS JOIN links l ON l.id = q.link_id;"+
		"DELETE FROM link_search_queue")
	return err
}

// piecesOf returns the pieces of the words, quoted for the index.
func piecesOf(words []string) (pieces []string) {
	for _, word := range words {
		for runes := []rune(word); len(runes) >= 3; runes = runes[1:] {
			pieces = append(pieces, `"`+strings.ReplaceAll(string(runes[:3]), `"`, `""`)+`"`)
		}
	}
	pieces = pieces[max(0, len(pieces)-maxPieces):] // the end of a URL says most
	slices.Sort(pieces)
	return slices.Compact(pieces)
}

// rarest returns a query for the rarest pieces. The later a piece's 200th link comes, the rarer it is.
func (s *Store) rarest(ctx context.Context, pieces []string) (string, error) {
	reached := map[string]int64{}
	for _, piece := range pieces {
		id, err := first(ctx, s.reader, scalar[int64], "SELECT rowid FROM link_search(?) LIMIT 1 OFFSET 200", piece)
		if reached[piece] = cmp.Or(id, math.MaxInt64); err != nil {
			return "", err
		}
	}
	slices.SortFunc(pieces, func(a, b string) int { return cmp.Compare(reached[b], reached[a]) })
	pieces = slices.DeleteFunc(pieces[:min(len(pieces), askedPieces)], func(piece string) bool { return reached[piece] < reached[pieces[0]]/20 })
	return strings.Join(pieces, " "), nil
}

// search is List for SQLite, given the pieces of the words.
func (s *Store) search(ctx context.Context, q link.Query, all []string) ([]*link.Link, error) {
	pieces, err := s.rarest(ctx, all)
	if err != nil {
		return nil, s.dialect.failure(err)
	}
	return searchWays{
		candidates: func(ctx context.Context, limit int) (int, error) {
			n, err := first(ctx, s.reader, scalar[int], "SELECT COUNT(*) FROM (SELECT 1 FROM link_search(?) LIMIT ?)", pieces, limit)
			return n, s.dialect.failure(err)
		},
		inOrder: func(ctx context.Context) ([]*link.Link, error) { return s.listInParts(ctx, q) },
		byIndex: func(ctx context.Context) ([]*link.Link, error) {
			return s.list(ctx, q, only("l.id IN (SELECT rowid FROM link_search(?) UNION ALL SELECT link_id FROM link_search_queue)", pieces))
		},
	}.cheaper(ctx)
}

// searchWays lead to the same page. The index reads every candidate, and going in order reads every
// link ahead of the page, so either may take a thousand times as long as the other.
type searchWays struct {
	candidates       func(ctx context.Context, limit int) (int, error)
	inOrder, byIndex func(context.Context) ([]*link.Link, error)
}

// cheaper tries going in order: once briefly, and then for as long as the index is known to take.
func (w searchWays) cheaper(ctx context.Context) ([]*link.Link, error) {
	for limit, patience := fewCandidates, scanPatience; ; limit = int(patience / candidateCost) {
		n, err := w.candidates(ctx, limit)
		if err != nil {
			return nil, err
		}
		if n < limit {
			return w.byIndex(ctx)
		}
		brief, cancel := context.WithTimeout(ctx, patience)
		links, err := w.inOrder(brief)
		if cancel(); err == nil {
			return links, nil
		}
		patience *= 4
	}
}
