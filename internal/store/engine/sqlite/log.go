package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"os"
	"time"

	"pith/internal/base/delay"
	"pith/internal/store/sqldb"
)

const (
	// keptLog is the size to which SQLite cuts the write-ahead log when it starts over.
	keptLog = 64 << 20
	// maxLog is the size at which ShortenLog steps in.
	maxLog = 2 * keptLog
	// watchLogFor is how long ShortenLog waits to see whether the oldest read ends.
	watchLogFor = 500 * time.Millisecond
	// New long reads wait for at most holdReadsFor, and then not again for holdReadsEvery if that was in vain.
	holdReadsFor, holdReadsEvery = 10 * time.Second, 30 * time.Second
	// Truncating the log blocks writers while it waits for readers. The wait doubles with each try.
	minTruncateWait = 50 * time.Millisecond
	// shortenWait leaves time for a click to be stored within a second.
	shortenWait = 200 * time.Millisecond
)

var errLogGrows = errors.New("the write-ahead log keeps growing, since slow reads by this or another process overlap")

// ShortenLog empties a write-ahead log that has outgrown maxLog. SQLite starts the log over only at a moment when
// nothing reads it, and reads that overlap never leave one.
func (e *engine) ShortenLog(ctx context.Context, db *sqldb.DB) error {
	info, err := os.Stat(RealPath(e.write.path) + "-wal")
	if errors.Is(err, os.ErrNotExist) || err == nil && info.Size() < maxLog {
		return nil
	} else if err != nil {
		return err
	}
	if held, err := heldByOneRead(ctx, db); held || err != nil {
		return db.Failure(err)
	}
	holding, cancel := context.WithTimeout(ctx, holdReadsFor)
	defer cancel()
	if resume, paused := db.PauseLongReads(holding); paused {
		err := truncateLog(holding, db, shortenWait)
		if resume(); err == nil || holding.Err() == nil {
			return err
		}
	}
	return cmp.Or(delay.For(ctx, holdReadsEvery), errLogGrows)
}

// heldByOneRead reports whether a long read, such as an export, stops checkpoints. Making other reads wait cannot help then.
func heldByOneRead(ctx context.Context, db *sqldb.DB) (bool, error) {
	before, err := checkpoint(ctx, db, "PASSIVE", sqldb.WriteTimeout)
	if err == nil {
		err = delay.For(ctx, watchLogFor)
	}
	if err != nil {
		return false, err
	}
	after, err := checkpoint(ctx, db, "PASSIVE", sqldb.WriteTimeout)
	return after.copied == before.copied && after.copied < after.frames, err
}

// truncateLog copies the write-ahead log into the database and truncates it. It blocks writers for at most
// maxWait at a time. It retries while readers are in its way. If ctx ends first, it returns context.Cause(ctx).
func truncateLog(ctx context.Context, db *sqldb.DB, maxWait time.Duration) error {
	var earlier logState
	for timeout := minTruncateWait; ; {
		now, err := checkpoint(ctx, db, "PASSIVE", sqldb.WriteTimeout)
		// A reader from before the last try is still open, so a truncation would block writers and fail.
		pinned := now.copied < earlier.frames && earlier.frames <= now.frames
		if err == nil && !pinned {
			var after logState
			if after, err = checkpoint(ctx, db, "TRUNCATE", timeout); err == nil && !after.busy {
				return nil
			}
			earlier, timeout = now, min(2*timeout, maxWait)
		}
		if err == nil {
			err = delay.For(ctx, timeout)
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), db.Failure(err))
		}
	}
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
