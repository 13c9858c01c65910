package sqlstore

import (
	"context"
	"database/sql"
	"time"
)

// SQLite's search index is kept up in the background. Triggers queue the ID of each link that
// changes, and a search reads the queued links besides those that the index names.
const (
	// A batch of links is indexed at once, which costs far less than one at a time.
	// It is full at either limit.
	batchLinks = 500
	batchBytes = 256 << 10
	// mergePages are written by one step of a merge.
	mergePages = 32
	// removalBatch purged links are marked as deleted in one step.
	removalBatch = 2000
)

// sqliteSearchSchema makes an empty index, with every link in its queue.
func sqliteSearchSchema() []string {
	const trigger, enqueue = "CREATE TRIGGER link_search_", " BEGIN INSERT OR IGNORE INTO link_search_queue VALUES (new.id); END"
	return []string{
		"CREATE VIRTUAL TABLE link_search USING fts5(text, content='', contentless_delete=1, detail=none, tokenize='trigram case_sensitive 1')",
		// FTS5 would merge for an unbounded time inside a write. Merges happen only when mergeStep asks.
		"INSERT INTO link_search (link_search, rank) VALUES ('automerge', 0), ('deletemerge', 0), ('crisismerge', 1000), ('usermerge', 8)",
		"CREATE TABLE link_search_queue (link_id INTEGER PRIMARY KEY)",
		"CREATE TABLE IF NOT EXISTS link_search_purged (link_id INTEGER PRIMARY KEY)",
		// One row. removed counts the purged links that the index has marked as deleted and still holds.
		"CREATE TABLE IF NOT EXISTS link_search_state (id INTEGER PRIMARY KEY, removed INTEGER NOT NULL, merging BOOLEAN NOT NULL)",
		"INSERT OR IGNORE INTO link_search_state VALUES (1, 0, FALSE)",
		trigger + "insert AFTER INSERT ON links" + enqueue,
		trigger + "update AFTER UPDATE OF search_text, url ON links WHEN old.search_text <> new.search_text OR old.url <> new.url" + enqueue,
		trigger + "delete AFTER DELETE ON links BEGIN DELETE FROM link_search_queue WHERE link_id = old.id; " +
			"INSERT OR IGNORE INTO link_search_purged SELECT id FROM link_search_docsize WHERE id = old.id; END",
		enqueueAll,
	}
}

const enqueueAll = "INSERT OR IGNORE INTO link_search_queue SELECT id FROM links"

// indexState is how far the index is with getting rid of purged links.
type indexState struct {
	// purged is set while some are still to be marked as deleted.
	purged  bool
	removed int64
	// merging is set while the whole index is rewritten. Nothing else may change the index meanwhile,
	// or FTS5 would start over.
	merging bool
}

func (s session) indexState(ctx context.Context) (indexState, error) {
	return first(ctx, s, func(rows *sql.Rows) (state indexState, err error) {
		err = rows.Scan(&state.purged, &state.removed, &state.merging)
		return state, err
	}, "SELECT EXISTS (SELECT 1 FROM link_search_purged), removed, merging FROM link_search_state")
}

// step is one short transaction of a long job. It reports whether there is more to do.
type step func(*transaction, context.Context) (more bool, err error)

// runSteps repeats a step until the work is done or the time is up, and reports whether work is left.
func (s *Store) runSteps(ctx context.Context, until time.Time, next step) (more bool, err error) {
	for more = true; more && err == nil && time.Now().Before(until); {
		err = s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) (err error) {
			more, err = next(tx, ctx)
			return err
		})
	}
	return more, err
}

// IndexLinks adds queued links to SQLite's search index, for about as long as given, until less than
// a batch is left. On other engines it does nothing.
func (s *Store) IndexLinks(ctx context.Context, duration time.Duration) error {
	if s.dialect.family != sqliteFamily {
		return nil
	}
	if last, err := s.reader.nextBatch(ctx); last == 0 || err != nil {
		return s.dialect.failure(err)
	}
	_, err := s.runSteps(ctx, time.Now().Add(duration), (*transaction).indexStep)
	return err
}

// nextBatch returns the last ID of the first batch in the queue, or 0 if there is no full batch or
// the index cannot take one.
func (s session) nextBatch(ctx context.Context) (last int64, err error) {
	var links, bytes int
	err = s.each(ctx, func(rows *sql.Rows) error {
		var id int64
		var size int
		err := rows.Scan(&id, &size)
		if links, bytes = links+1, bytes+min(size, maxIndexedBytes); last == 0 && (links == batchLinks || bytes >= batchBytes) {
			last = id
		}
		return err
	}, "SELECT l.id, "+textSize("l")+" FROM link_search_queue q CROSS JOIN links l ON l.id = q.link_id"+
		" WHERE NOT (SELECT merging FROM link_search_state) ORDER BY q.link_id LIMIT ?", batchLinks)
	return last, err
}

// indexStep merges small segments of the index if there are enough, and otherwise adds a batch.
func (tx *transaction) indexStep(ctx context.Context) (more bool, err error) {
	if state, err := tx.indexState(ctx); err != nil || state.merging {
		return false, err
	}
	if more, err := tx.mergeStep(ctx, mergePages); more || err != nil {
		return more, err
	}
	last, err := tx.nextBatch(ctx)
	if last == 0 || err != nil {
		return false, err
	}
	for _, statement := range []string{
		"DELETE FROM link_search WHERE rowid IN (SELECT link_id FROM link_search_queue JOIN link_search_docsize ON id = link_id WHERE link_id <= ?)",
		"INSERT INTO link_search (rowid, text) SELECT l.id, " + indexedText("l") +
			" FROM link_search_queue q CROSS JOIN links l ON l.id = q.link_id WHERE q.link_id <= ? ORDER BY q.link_id",
		"DELETE FROM link_search_queue WHERE link_id <= ?",
	} {
		if _, err := tx.exec(ctx, statement, last); err != nil {
			return false, err
		}
	}
	return true, nil
}

// mergeStep reports whether it found anything to merge. With a negative number of pages, FTS5 goes on
// until one segment is left, with no deleted entries.
func (tx *transaction) mergeStep(ctx context.Context, pages int) (merged bool, err error) {
	before, err := first(ctx, tx.session, scalar[int64], "SELECT total_changes()")
	if err != nil {
		return false, err
	}
	if _, err := tx.exec(ctx, "INSERT INTO link_search (link_search, rank) VALUES ('merge', ?)", pages); err != nil {
		return false, err
	}
	return first(ctx, tx.session, scalar[bool], "SELECT total_changes() - ? >= 2", before) // the test that FTS5's manual gives
}

// expungeStep takes purged links out of the index: it marks them all as deleted, and then merges.
func (tx *transaction) expungeStep(ctx context.Context) (more bool, err error) {
	state, err := tx.indexState(ctx)
	switch {
	case err != nil:
		return false, err
	case state.merging:
		if more, err = tx.mergeStep(ctx, -mergePages); !more && err == nil {
			_, err = tx.exec(ctx, "UPDATE link_search_state SET removed = 0, merging = FALSE")
		}
		return more, err
	case state.purged:
		return true, tx.markPurged(ctx)
	case state.removed > 0:
		return true, tx.beginMerge(ctx, state.removed)
	}
	return false, nil
}

func (tx *transaction) markPurged(ctx context.Context) error {
	const batch = " IN (SELECT link_id FROM link_search_purged ORDER BY link_id LIMIT ?)"
	if _, err := tx.exec(ctx, "DELETE FROM link_search WHERE rowid"+batch, removalBatch); err != nil {
		return err
	}
	removed, err := tx.exec(ctx, "DELETE FROM link_search_purged WHERE link_id"+batch, removalBatch)
	if err == nil {
		_, err = tx.exec(ctx, "UPDATE link_search_state SET removed = removed + ?", removed)
	}
	return err
}

// beginMerge empties the index instead if most of it is deleted. FTS5 bounds a step by what it writes,
// and would skip any number of deleted entries in one.
func (tx *transaction) beginMerge(ctx context.Context, removed int64) error {
	worthKeeping, err := first(ctx, tx.session, scalar[bool], "SELECT EXISTS (SELECT 1 FROM link_search_docsize LIMIT 1 OFFSET ?)", removed/4)
	if err != nil {
		return err
	}
	if worthKeeping {
		// Merging a lone segment adds a level to the index, and FTS5 takes 2,000 levels for corruption.
		// With a second segment, which a row for no link provides, FTS5 caps the levels.
		_, err = tx.exec(ctx, "INSERT OR REPLACE INTO link_search (rowid, text) VALUES (0, 'PAD'); UPDATE link_search_state SET merging = TRUE")
	} else {
		_, err = tx.exec(ctx, "INSERT INTO link_search (link_search) VALUES ('delete-all'); UPDATE link_search_state SET removed = 0; "+enqueueAll)
	}
	return err
}
