package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"pith/internal/base/delay"
	"pith/internal/store/sqldb"
)

const (
	// eraseReaderTime is the most time that one call of ErasePurged spends waiting for readers.
	eraseReaderTime = 20 * time.Second
	// Truncating the log blocks writers while it waits for readers. The wait doubles with each try.
	minTruncateWait = 50 * time.Millisecond
	maxTruncateWait = 2 * time.Second
)

// errLogInUse is why ErasePurged fails while a long read keeps SQLite's write-ahead log from being emptied.
var errLogInUse = errors.New("purged text stays in the database's files until a long read, such as an export or a backup, has ended")

func (e *engine) RequestErasure(ctx context.Context, tx *sqldb.Tx) error {
	e.erasureRequested.Store(true)
	_, err := tx.Exec(ctx, "UPDATE scrubs SET requested = requested + 1")
	return err
}

func (e *engine) ErasureRequested() bool { return e.erasureRequested.Load() }

// ErasePurged removes the copies of purged text, and then the old pages in the write-ahead log.
func (*engine) ErasePurged(ctx context.Context, db *sqldb.DB, deleteCopies func(context.Context) (bool, error)) (more bool, err error) {
	requested, err := sqldb.First(ctx, db.Reader, sqldb.Scalar[int64], "SELECT requested FROM scrubs WHERE requested > done")
	if requested == 0 || err != nil {
		return false, db.Failure(err)
	}
	// The log is truncated even if copies are left, since it holds the purged text as it was written.
	more, err = deleteCopies(ctx)
	if err = errors.Join(err, truncateLog(ctx, db)); err != nil || more {
		return true, err
	}
	return false, db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Exec(ctx, "UPDATE scrubs SET done = MAX(done, ?)", requested)
		return err
	})
}

// truncateLog copies the write-ahead log into the database and truncates it.
func truncateLog(ctx context.Context, db *sqldb.DB) error {
	until := time.Now().Add(eraseReaderTime)
	var earlier logState
	for timeout := minTruncateWait; time.Now().Before(until); {
		now, err := checkpoint(ctx, db, "PASSIVE", sqldb.WriteTimeout)
		// A reader from before the last try is still open, so a truncation would block writers and fail.
		pinned := now.copied < earlier.frames && earlier.frames <= now.frames
		if err == nil && !pinned {
			var after logState
			if after, err = checkpoint(ctx, db, "TRUNCATE", timeout); err == nil && !after.busy {
				return nil
			}
			earlier, timeout = now, min(2*timeout, maxTruncateWait)
		}
		if err == nil {
			err = delay.For(ctx, timeout)
		}
		if err != nil {
			return db.Failure(err)
		}
	}
	return errLogInUse
}

// logState is the result of a checkpoint.
type logState struct {
	busy           bool
	frames, copied int64
}

func checkpoint(ctx context.Context, db *sqldb.DB, mode string, timeout time.Duration) (logState, error) {
	conn, err := db.WritePool.Conn(ctx)
	if err != nil {
		return logState{}, err
	}
	defer conn.Close()
	writer := db.On(conn)
	limited, cancel := context.WithTimeout(ctx, timeout) // ends the wait in the driver's busy handler
	defer cancel()
	state, err := sqldb.First(limited, writer, func(rows *sql.Rows) (state logState, err error) {
		err = rows.Scan(&state.busy, &state.frames, &state.copied)
		return state, err
	}, "PRAGMA wal_checkpoint("+mode+")")
	if limited.Err() != nil {
		return logState{busy: true}, ctx.Err()
	}
	if mode == "TRUNCATE" && err == nil {
		// Cached pages have not been through cleanVFS, and would carry old text into the new log.
		_, err = writer.Exec(ctx, "PRAGMA shrink_memory")
	}
	return state, err
}
