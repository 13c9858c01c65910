package sqlite

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/store/search"
	"pith/internal/store/sqldb"
)

// SQLite's search index is kept up in the background. Triggers queue the ID of each link that
// changes, and a search reads the queued links besides those that the index names.
const (
	// Links are indexed in batches, which costs far less than one at a time. A batch is full at either limit.
	batchLinks = 500
	batchBytes = 256 << 10
	// mergePages is how many pages one step of a merge writes.
	mergePages = 32
	// removalBatch is how many purged links one step marks as deleted.
	removalBatch = 2000
)

const enqueueAll = "INSERT OR IGNORE INTO link_search_queue SELECT id FROM links"

// indexState is the progress of removing purged links from the index.
type indexState struct {
	// purged is set while there are purged links that the index has not marked as deleted.
	purged  bool
	removed int64
	// merging is set while the whole index is rewritten. Nothing else may change the index meanwhile,
	// or FTS5 would start over.
	merging bool
}

func readIndexState(ctx context.Context, s sqldb.Session) (indexState, error) {
	return sqldb.First(ctx, s, func(rows *sql.Rows) (state indexState, err error) {
		err = rows.Scan(&state.purged, &state.removed, &state.merging)
		return state, err
	}, "SELECT EXISTS (SELECT 1 FROM link_search_purged), removed, merging FROM link_search_state")
}

// step is one short transaction of a long job. It reports whether there is more to do.
type step func(context.Context, *sqldb.Tx) (more bool, err error)

// runSteps repeats a step until the work is done or the time is up, and reports whether work is left.
func runSteps(ctx context.Context, db *sqldb.DB, until time.Time, next step) (more bool, err error) {
	for more = true; more && err == nil && time.Now().Before(until); {
		err = db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) (err error) {
			more, err = next(ctx, tx)
			return err
		})
	}
	return more, err
}

// IndexLinks stops when less than a full batch is queued.
func (*engine) IndexLinks(ctx context.Context, db *sqldb.DB, duration time.Duration) error {
	if last, err := nextBatch(ctx, db.Reader); last == 0 || err != nil {
		return db.Failure(err)
	}
	_, err := runSteps(ctx, db, time.Now().Add(duration), indexStep)
	return err
}

// nextBatch returns the last ID of the first batch in the queue, or 0 if there is no full batch or
// the index cannot take one.
func nextBatch(ctx context.Context, s sqldb.Session) (last int64, err error) {
	var links, bytes int
	err = s.Each(ctx, func(rows *sql.Rows) error {
		var id int64
		var size int
		err := rows.Scan(&id, &size)
		if links, bytes = links+1, bytes+min(size, search.MaxIndexedBytes); last == 0 && (links == batchLinks || bytes >= batchBytes) {
			last = id
		}
		return err
	}, "SELECT l.id, "+search.TextSize("l")+" FROM link_search_queue q CROSS JOIN links l ON l.id = q.link_id"+
		" WHERE NOT (SELECT merging FROM link_search_state) ORDER BY q.link_id LIMIT ?", batchLinks)
	return last, err
}

// indexStep merges small segments of the index if there are enough, and otherwise adds a batch.
func indexStep(ctx context.Context, tx *sqldb.Tx) (more bool, err error) {
	if state, err := readIndexState(ctx, tx.Session); err != nil || state.merging {
		return false, err
	}
	if more, err := mergeStep(ctx, tx, mergePages); more || err != nil {
		return more, err
	}
	last, err := nextBatch(ctx, tx.Session)
	if last == 0 || err != nil {
		return false, err
	}
	for _, statement := range []string{
		"DELETE FROM link_search WHERE rowid IN (SELECT link_id FROM link_search_queue JOIN link_search_docsize ON id = link_id WHERE link_id <= ?)",
		"INSERT INTO link_search (rowid, text) SELECT l.id, " + search.IndexedText("l") +
			" FROM link_search_queue q CROSS JOIN links l ON l.id = q.link_id WHERE q.link_id <= ? ORDER BY q.link_id",
		"DELETE FROM link_search_queue WHERE link_id <= ?",
	} {
		if _, err := tx.Exec(ctx, statement, last); err != nil {
			return false, err
		}
	}
	return true, nil
}

// mergeStep reports whether it found anything to merge. With a negative number of pages, FTS5 goes on
// until one segment is left, with no deleted entries.
func mergeStep(ctx context.Context, tx *sqldb.Tx, pages int) (merged bool, err error) {
	before, err := sqldb.First(ctx, tx.Session, sqldb.Scalar[int64], "SELECT total_changes()")
	if err != nil {
		return false, err
	}
	if _, err := tx.Exec(ctx, "INSERT INTO link_search (link_search, rank) VALUES ('merge', ?)", pages); err != nil {
		return false, err
	}
	return sqldb.First(ctx, tx.Session, sqldb.Scalar[bool], "SELECT total_changes() - ? >= 2", before) // the test that FTS5's manual gives
}

// removePurgedStep takes purged links out of the index: it marks them all as deleted, and then merges.
func removePurgedStep(ctx context.Context, tx *sqldb.Tx) (more bool, err error) {
	state, err := readIndexState(ctx, tx.Session)
	switch {
	case err != nil:
		return false, err
	case state.merging:
		if more, err = mergeStep(ctx, tx, -mergePages); !more && err == nil {
			_, err = tx.Exec(ctx, "UPDATE link_search_state SET removed = 0, merging = FALSE")
		}
		return more, err
	case state.purged:
		return true, markPurged(ctx, tx)
	case state.removed > 0:
		return true, beginMerge(ctx, tx, state.removed)
	}
	return false, nil
}

func markPurged(ctx context.Context, tx *sqldb.Tx) error {
	const batch = " IN (SELECT link_id FROM link_search_purged ORDER BY link_id LIMIT ?)"
	if _, err := tx.Exec(ctx, "DELETE FROM link_search WHERE rowid"+batch, removalBatch); err != nil {
		return err
	}
	removed, err := tx.Exec(ctx, "DELETE FROM link_search_purged WHERE link_id"+batch, removalBatch)
	if err == nil {
		_, err = tx.Exec(ctx, "UPDATE link_search_state SET removed = removed + ?", removed)
	}
	return err
}

// beginMerge starts rewriting the index without its deleted entries. If most entries are deleted, it
// empties the index and queues every link instead: FTS5 bounds a step by the pages that it writes, so a
// step over deleted entries could take any time.
func beginMerge(ctx context.Context, tx *sqldb.Tx, removed int64) error {
	worthKeeping, err := sqldb.First(ctx, tx.Session, sqldb.Scalar[bool], "SELECT EXISTS (SELECT 1 FROM link_search_docsize LIMIT 1 OFFSET ?)", removed/4)
	if err != nil {
		return err
	}
	if worthKeeping {
		// Merging a single segment adds a level to the index, and FTS5 reports 2,000 levels as corruption. With
		// two segments FTS5 caps the levels, so a dummy row adds a second segment.
		_, err = tx.Exec(ctx, "INSERT OR REPLACE INTO link_search (rowid, text) VALUES (0, 'PAD'); UPDATE link_search_state SET merging = TRUE")
	} else {
		_, err = tx.Exec(ctx, "INSERT INTO link_search (link_search) VALUES ('delete-all'); UPDATE link_search_state SET removed = 0; "+enqueueAll)
	}
	return err
}
