package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"pith/internal/base/delay"
)

const (
	// A round of scrubbing spends so long on indexing, on merging, and on waiting for readers.
	scrubIndexTime  = 2 * time.Second
	scrubMergeTime  = 10 * time.Second
	scrubReaderTime = 20 * time.Second
	// Emptying the log holds writers up while it waits for readers: first briefly, then ever longer.
	minLogPatience = 50 * time.Millisecond
	maxLogPatience = 2 * time.Second
)

// ErrLogInUse is why Scrub fails while a long read keeps SQLite's write-ahead log from being emptied.
var ErrLogInUse = errors.New("purged text stays in the database's files until a long read, such as an export or a backup, has ended")

// prepareScrubs makes the table scrubs, which has one row. Scrubbing is due while done is below
// requested, so any process can finish what another began.
func (s session) prepareScrubs(ctx context.Context) error {
	if s.family != sqliteFamily {
		return nil
	}
	statements := []string{
		"CREATE TABLE IF NOT EXISTS scrubs (id INTEGER PRIMARY KEY, requested INTEGER NOT NULL, done INTEGER NOT NULL)",
		"INSERT OR IGNORE INTO scrubs SELECT 1, EXISTS (SELECT 1 FROM link_keys), 0",
		"REINDEX links_external",
	}
	// Format 1 was written without cleanVFS. Inverting a column twice has each page with text written again.
	for _, t := range []struct{ table, column string }{
		{"links", "redirect_status"}, {"link_keys", "redirect_status"}, {"link_tags", "created_at"},
		{"link_history", "changed_at"}, {"visit_packs", "people"}, {"visit_destinations", "link_id"},
	} {
		invert := fmt.Sprintf("UPDATE %s SET %s = ~%[2]s", t.table, t.column)
		statements = append(statements, invert, invert)
	}
	return s.applyStatements(ctx, statements)
}

// requestScrub notes that the transaction deletes text that must not stay in SQLite's files.
func (tx *transaction) requestScrub(ctx context.Context) error {
	if tx.family != sqliteFamily {
		return nil
	}
	tx.store.purged.Store(true)
	_, err := tx.exec(ctx, "UPDATE scrubs SET requested = requested + 1")
	return err
}

// HasPurged reports whether this process has left work for Scrub at any time.
func (s *Store) HasPurged() bool { return s.purged.Load() }

// Scrub removes what purges, by any process, have left in SQLite's files: visits, entries of the search
// index, and old pages in the write-ahead log. It works for a bounded time, and reports whether it has
// more to do. On other engines it does nothing.
func (s *Store) Scrub(ctx context.Context) (more bool, err error) {
	if s.dialect.family != sqliteFamily {
		return false, nil
	}
	requested, err := first(ctx, s.reader, scalar[int64], "SELECT requested FROM scrubs WHERE requested > done")
	if requested == 0 || err != nil {
		return false, s.dialect.failure(err)
	}
	if err := s.SweepVisits(ctx); err != nil {
		return true, err
	}
	// The log is emptied even in the middle of a long merge, since the log has the text in the clear.
	more, err = s.expungePurged(ctx)
	if err = errors.Join(err, s.emptyLog(ctx)); err != nil || more {
		return true, err
	}
	return false, s.write(ctx, func(ctx context.Context, tx *transaction) error {
		_, err := tx.exec(ctx, "UPDATE scrubs SET done = MAX(done, ?)", requested)
		return err
	})
}

func (s *Store) expungePurged(ctx context.Context) (more bool, err error) {
	before, err := s.reader.indexState(ctx)
	if before == (indexState{}) || err != nil {
		return false, s.dialect.failure(err)
	}
	// A merge suspends indexing, which a steady stream of purges would otherwise starve.
	if err := s.IndexLinks(ctx, scrubIndexTime); err != nil {
		return true, err
	}
	more, err = s.runSteps(ctx, time.Now().Add(scrubMergeTime), (*transaction).expungeStep)
	return more || before.merging, err // a merge from an earlier round does not cover later purges
}

// emptyLog copies the write-ahead log into the database and truncates it.
func (s *Store) emptyLog(ctx context.Context) error {
	until := time.Now().Add(scrubReaderTime)
	var earlier logState
	for patience := minLogPatience; time.Now().Before(until); {
		now, err := s.checkpoint(ctx, "PASSIVE", writeTimeout)
		// A reader from before the last try is still there, so holding writers up would be in vain.
		pinned := now.copied < earlier.frames && earlier.frames <= now.frames
		if err == nil && !pinned {
			var after logState
			if after, err = s.checkpoint(ctx, "TRUNCATE", patience); err == nil && !after.busy {
				return nil
			}
			earlier, patience = now, min(2*patience, maxLogPatience)
		}
		if err == nil {
			err = delay.For(ctx, patience)
		}
		if err != nil {
			return s.dialect.failure(err)
		}
	}
	return ErrLogInUse
}

// logState is the result of a checkpoint.
type logState struct {
	busy           bool
	frames, copied int64
}

func (s *Store) checkpoint(ctx context.Context, mode string, patience time.Duration) (logState, error) {
	conn, err := s.writers.Conn(ctx)
	if err != nil {
		return logState{}, err
	}
	defer conn.Close()
	writer := session{db: conn, dialect: s.dialect}
	brief, cancel := context.WithTimeout(ctx, patience) // the driver's busy handler obeys it
	defer cancel()
	state, err := first(brief, writer, func(rows *sql.Rows) (state logState, err error) {
		err = rows.Scan(&state.busy, &state.frames, &state.copied)
		return state, err
	}, "PRAGMA wal_checkpoint("+mode+")")
	if brief.Err() != nil {
		return logState{busy: true}, ctx.Err()
	}
	if mode == "TRUNCATE" && err == nil {
		// Cached pages have not been through cleanVFS, and would carry old text into the new log.
		_, err = writer.exec(ctx, "PRAGMA shrink_memory")
	}
	return state, err
}
