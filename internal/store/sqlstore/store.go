// Package sqlstore keeps everything in SQLite, PostgreSQL or MySQL. One body of code serves every
// engine; a dialect holds what differs. It decides nothing that a rule package could.
package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pith/internal/base/fault"
	"pith/internal/store/breath"
	"pith/internal/transfer/archive"
)

// The sizes of the pools. Each kind of work has its own, so that none can starve another.
const (
	feedConns   = 2
	lookupConns = 8
	readConns   = 4
	writeConns  = 4
)

// lookupTimeout bounds a read of one row, so that a database that has stalled gives 503 soon.
const lookupTimeout = 2 * time.Second

// Options say which database to open.
type Options struct {
	// Address is the value of --db. It may hold a password, so no error repeats it.
	Address string
	// MustExist refuses to create a database.
	MustExist bool
	Now       func() time.Time
}

// engine is a database that has not been connected to yet.
type engine struct {
	*dialect
	read, write driver.Connector
	writeConns  int
}

// Store is an open database. It is safe for concurrent use.
type Store struct {
	// Created is set if this process made the schema.
	Created bool

	dialect *dialect
	feed    session // polls
	lookups session // reads of one row
	reader  session // reads that may take long
	readers *sql.DB
	writers *sql.DB
	// snapshots are held for as long as an export takes.
	snapshots *sql.DB
	pools     []*sql.DB
	now       func() time.Time

	// lane is where this process last wrote in the change feed.
	lane atomic.Int32
	// waiting counts the writes that no transaction may keep waiting by a pause.
	waiting      atomic.Int32
	purged       atomic.Bool // see HasPurged
	background   *turnstile
	lungs        *breath.Lungs
	transactions meter
	inserts      chan *insertJob
	spends       chan *spendJob
	unsaved      unsavedAllowances
	life         context.Context
	stop         context.CancelFunc
	workers      sync.WaitGroup
}

// Open connects to the database and brings its schema up to date.
func Open(ctx context.Context, o Options) (*Store, error) {
	e, err := chooseEngine(o)
	if err != nil {
		return nil, err
	}
	s := &Store{dialect: e.dialect, now: o.Now, background: newTurnstile(e.backgroundPause), lungs: breath.Open()}
	s.inserts, s.spends = make(chan *insertJob, maxGroup), make(chan *spendJob, maxGroup)
	s.readers, s.writers = s.pool(e.read, readConns), s.pool(e.write, e.writeConns)
	s.reader = session{db: s.readers, dialect: s.dialect, lungs: s.lungs}
	s.feed = session{db: s.pool(e.read, feedConns), dialect: s.dialect}
	s.lookups = session{db: s.pool(e.read, lookupConns), dialect: s.dialect}
	s.snapshots = s.pool(e.read, archive.Snapshots)
	s.life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.migrate(ctx, o.MustExist); err != nil {
		if s.dialect.classify(err) == diskFull {
			err = fmt.Errorf("the database's schema must be created or updated, but its disk is full; free some space and try again: %w", err)
		}
		return nil, errors.Join(err, s.Close())
	}
	s.workers.Go(func() { serveGroups(s, s.inserts, s.commitInserts) })
	s.workers.Go(func() { serveGroups(s, s.spends, s.commitSpends) })
	return s, nil
}

func chooseEngine(o Options) (*engine, error) {
	scheme, rest, isURL := strings.Cut(o.Address, "://")
	if !isURL {
		return sqliteEngine(o)
	}
	// Otherwise a part of the password would be taken for a host or a name, and be logged as one.
	if end := strings.IndexAny(rest, "/?#@"); end >= 0 && strings.Contains(rest[end+1:], "@") {
		return nil, errors.New("--db: write / ? # and @ in a password or an option as %2F, %3F, %23 and %40")
	}
	switch scheme {
	case "postgres", "postgresql":
		return postgresEngine(o.Address)
	case "mysql", "mariadb":
		return mysqlEngine(rest)
	}
	return nil, fmt.Errorf("--db must be %s", addressForms)
}

const addressForms = "the path of a SQLite file, postgres://user:password@host/name or mysql://user:password@host/name"

func (s *Store) pool(connector driver.Connector, size int) *sql.DB {
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(5 * time.Minute)
	s.pools = append(s.pools, db)
	return db
}

// Close ends all work and disconnects.
func (s *Store) Close() (err error) {
	s.stop()
	s.workers.Wait()
	err = s.lungs.Close()
	for _, db := range s.pools {
		// Saying goodbye to a server that has gone loses nothing.
		if closing := db.Close(); closing != nil && s.dialect.classify(closing) != disconnected {
			err = errors.Join(err, closing)
		}
	}
	return err
}

// failure turns a driver's error into one that can be shown.
func (d *dialect) failure(err error) error {
	if _, shown := errors.AsType[*fault.Error](err); err == nil || shown {
		return err
	}
	message := "the database is not answering; try again shortly"
	switch d.classify(err) {
	case diskFull:
		message = "the database is out of disk space, or its disk refuses writes"
	case rejected:
		message = "the database refused this change; the server's log has the reason"
	case contended:
		message = "the database is too busy; try again shortly"
	case unclassified, disconnected:
	}
	return &fault.Error{Code: fault.Unavailable, Message: message, Cause: err}
}
