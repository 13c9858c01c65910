// Package sqldb runs statements on a SQL database: connection pools, transactions with their retries,
// and group commit. It knows no table. What differs between databases is behind Engine and Dialect.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"pith/internal/base/yield"
)

const (
	// LookupTimeout bounds a read of one row, so that a database that has stalled gives 503 soon.
	LookupTimeout = 2 * time.Second
	// ConnectTimeout is for each host, and short enough for a visit to reach the next host.
	ConnectTimeout = 1500 * time.Millisecond
	// PrimaryCheckInterval is how long a connection assumes that its server is still the primary.
	PrimaryCheckInterval = 300 * time.Millisecond
)

// AddressForms completes the sentence "--db must be".
const AddressForms = "the path of a SQLite file, postgres://user:password@host/name or mysql://user:password@host/name"

// ErrNoDatabase reports that a database which must exist already does not.
var ErrNoDatabase = errors.New("there is no Pith database")

// DB is a database and its connection pools. It is safe for concurrent use.
type DB struct {
	Dialect
	Engine Engine
	Now    func() time.Time
	// Log discards its records unless it is replaced before the first statement.
	Log *slog.Logger

	Lookups Session // for reads of one row
	Reader  Session // for reads that may take long
	Feed    Session // for polling the change feed
	// ReadPool and WritePool are for an engine's code that needs a connection to itself.
	ReadPool, WritePool *sql.DB

	// FeedLane chooses the lane of the change feed that the next write tries first. A write that loses
	// a conflict sets it at random, since Galera nodes do not see each other's locks.
	FeedLane atomic.Int32

	renamed    renamedTables
	snapshots  *sql.DB
	reports    *sql.DB
	scans      chan struct{}
	longReads  *semaphore.Weighted // see longRead
	pools      []pool
	background *throttle
	yielder    *yield.Yielder
	// urgentWrites counts the waiting writes that somebody is blocked on. No transaction yields meanwhile.
	urgentWrites          atomic.Int32
	queries, transactions meter

	lifetime context.Context // ends at Close
	stop     context.CancelFunc
	workers  sync.WaitGroup
}

// Open sets up the pools. The first statement makes the first connection.
func Open(ctx context.Context, e Engine, now func() time.Time) *DB {
	c := e.Config()
	db := &DB{Dialect: e, Engine: e, Now: now, renamed: renamedOn(c), background: newThrottle(c.BackgroundPause), yielder: yield.New()}
	db.Log, db.longReads = slog.New(slog.DiscardHandler), semaphore.NewWeighted(allLongReads)
	db.openPools(c)
	db.Reader = db.longSession(db.ReadPool)
	db.Reader.readerOf = db
	db.lifetime, db.stop = context.WithCancel(context.WithoutCancel(ctx))
	return db
}

// On returns a session that runs its statements on conn.
func (db *DB) On(conn Conn) Session {
	return Session{Dialect: db.Dialect, conn: conn, queries: &db.queries, renamed: db.renamed}
}

// Lists returns Reader for lists, counts and searches, which PauseLongReads holds up.
func (db *DB) Lists() Session {
	s := db.Reader
	s.pausedBy = db
	return s
}

// LongReader returns Lists for one job of many short queries, which yield to requests as one long query would.
func (db *DB) LongReader() Session {
	s := db.Lists()
	s.task = db.yielder.Begin(maxReadPauses, nil)
	return s
}

// InSnapshot runs read in a read-only transaction that sees the database as of one moment. Snapshots
// have their own pool, since an export holds one for as long as its download takes.
func (db *DB) InSnapshot(ctx context.Context, read func(Session) error) error {
	c := db.Engine.Config()
	return db.inReadTx(ctx, db.snapshots, c.SnapshotOptions, func(tx *sql.Tx) error {
		if db.Pooled() && !db.hasSpareConnection(ctx) {
			return ErrNoSpareConnection
		}
		snapshot := db.longSession(tx)
		if err := snapshot.ExecAll(ctx, c.SnapshotSetUp...); err != nil {
			return err
		}
		return read(snapshot)
	})
}

// InReport is InSnapshot for a report, which does not wait for a client meanwhile. A long report, which
// may read every visit of its period, first waits its turn among the other long ones.
func (db *DB) InReport(ctx context.Context, long bool, read func(Session) error) error {
	if long {
		select {
		case db.scans <- struct{}{}:
			defer func() { <-db.scans }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	// The connection is taken first, so that a pause need not wait for queued reports. The open transaction does not
	// hold SQLite's log, since its snapshot begins at the first query.
	return db.inReadTx(ctx, db.reports, db.Engine.Config().SnapshotOptions, func(tx *sql.Tx) error {
		return db.longRead(ctx, func() error {
			return db.stopIfStarvingLookups(ctx, tx, func(conn Conn) error { return read(db.longSession(conn)) })
		})
	})
}

func (db *DB) inReadTx(ctx context.Context, pool *sql.DB, options *sql.TxOptions, read func(*sql.Tx) error) error {
	tx, err := pool.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it has changed nothing
	return read(tx)
}

// longSession is On for queries that yield to requests.
func (db *DB) longSession(conn Conn) Session {
	s := db.On(conn)
	s.yielder = db.yielder
	return s
}

// Close ends all work and disconnects.
func (db *DB) Close() (err error) {
	db.stop()
	db.workers.Wait()
	err = db.yielder.Close()
	for _, pool := range db.pools {
		// Failing to close a connection to a server that has gone away loses nothing.
		if closing := pool.Close(); closing != nil && db.Classify(closing) != Disconnected {
			err = errors.Join(err, closing)
		}
	}
	return err
}
