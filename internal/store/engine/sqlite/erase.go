package sqlite

import (
	"context"
	"errors"
	"time"

	"pith/internal/store/sqldb"
)

const (
	// eraseReaderTime is the most time that one call of ErasePurged spends waiting for readers.
	eraseReaderTime = 20 * time.Second
	// eraseWait is the longest that it blocks writers.
	eraseWait = 2 * time.Second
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
	waiting, cancel := context.WithTimeoutCause(ctx, eraseReaderTime, errLogInUse)
	defer cancel()
	if err = errors.Join(err, truncateLog(waiting, db, eraseWait)); err != nil || more {
		return true, err
	}
	return false, db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Exec(ctx, "UPDATE scrubs SET done = MAX(done, ?)", requested)
		return err
	})
}
