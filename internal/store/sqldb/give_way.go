package sqldb

import (
	"context"
	"math"

	"pith/internal/base/delay"
)

const allLongReads = math.MaxInt64

// GiveWay pauses between two large transactions, so that another process can take the write lock. It reports
// whether an urgent write of this process was waiting.
func (db *DB) GiveWay(ctx context.Context) (waited bool, err error) {
	waited = db.urgentWrites.Load() > 0
	return waited, db.Failure(delay.For(ctx, db.background.pause))
}

// longRead runs a report or a query of Lists, once long reads are not paused.
func (db *DB) longRead(ctx context.Context, read func() error) error {
	if err := db.longReads.Acquire(ctx, 1); err != nil {
		return err
	}
	defer db.longReads.Release(1)
	return read()
}

// PauseLongReads waits for this process's reports and the queries of Lists to end, and keeps new ones waiting until
// resume is called. It gives up when ctx ends. All other reads go on, since creations need them.
func (db *DB) PauseLongReads(ctx context.Context) (resume func(), paused bool) {
	if db.longReads.Acquire(ctx, allLongReads) != nil {
		return nil, false
	}
	return func() { db.longReads.Release(allLongReads) }, true
}
