package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"
)

// Engine is everything that differs between SQLite, PostgreSQL and MySQL. The packages under
// store/engine implement it, and no other code asks which engine it runs on.
type Engine interface {
	Dialect
	// Config says how to connect, and describes the engine.
	Config() Config
	// Detect reads what the Dialect must know about this database, such as its extensions.
	Detect(ctx context.Context, s Session) error
	// Distribute spreads the large tables over a cluster's workers. It returns the tables that it
	// spread, and skips any that were spread already.
	Distribute(ctx context.Context, db *DB) ([]string, error)

	// RefreshStatistics has the planner look again at tables that have grown a lot. It is cheap if none has.
	RefreshStatistics(ctx context.Context, s Session) error
	// ShortenLog empties the log of recent commits if it has grown large. It is cheap if it has not.
	ShortenLog(ctx context.Context, db *DB) error

	Migrator

	// RequestErasure records that tx deletes text which must not stay in the database's files.
	RequestErasure(ctx context.Context, tx *Tx) error
	// ErasureRequested reports whether this process has ever left work for ErasePurged.
	ErasureRequested() bool
	// ErasePurged removes the deleted text from the files, if any process has requested that. It first calls
	// deleteCopies, for the rows that repeat the text. Both work for a bounded time, and report whether work is left.
	ErasePurged(ctx context.Context, db *DB, deleteCopies func(context.Context) (more bool, err error)) (more bool, err error)
}

// Config is the part of an Engine that is plain data.
type Config struct {
	Read, Write driver.Connector
	WriteConns  int
	// Remote is set for a database server. The reply to a commit can then be lost, and a failed read
	// may succeed later. Otherwise the database is a file, and a failed read means damage.
	Remote bool
	// BackgroundPause is left between background transactions, so that other writers get in.
	BackgroundPause time.Duration
	// SnapshotOptions begin an export's transaction, and SnapshotSetUp lets its client read slowly.
	SnapshotOptions *sql.TxOptions
	SnapshotSetUp   []string
	// HasTable selects 1 if the table named by its argument exists.
	HasTable string
	DDL      DDL
}

// DDL has the column types and clauses that fill in the templates of the migrations.
type DDL struct {
	Name      string // short text that is indexed and compared byte for byte
	Text      string
	Hash      string
	Blob      string
	RowID     string // a 64-bit primary key
	Host      string // a host name, compared byte for byte
	VisitKey  string // the columns of the primary key of visit_packs
	Table     string // ends a CREATE TABLE
	Clustered string // ends a CREATE TABLE whose rows should be stored in the primary key
	ThenID    string // ends the columns of an index whose ties go by the column id
	Partial   bool   // the engine has partial indexes
	// PartialSort is set if the engine can sort by further columns after an index has given the first.
	PartialSort bool
	// Commits is set if a schema change commits at once, and so cannot be rolled back.
	Commits bool
	// IndexesByTable is set if an index's name belongs to its table, and not to the database.
	IndexesByTable bool
}

// Index begins a CREATE INDEX. With IF NOT EXISTS, a name that an old table's index has would go unnoticed.
func (DDL) Index() string { return "CREATE INDEX" }

// DropIndex is the statement that drops an index of a table.
func (d DDL) DropIndex(index, table string) string {
	if d.IndexesByTable {
		return "DROP INDEX " + index + " ON " + table
	}
	return "DROP INDEX IF EXISTS " + index
}

// Where makes an index partial, if the engine can.
func (d DDL) Where(condition string) string {
	if !d.Partial {
		return ""
	}
	return " WHERE " + condition
}

// Detect has nothing to read.
func (Standard) Detect(context.Context, Session) error { return nil }

// Distribute refuses.
func (Standard) Distribute(context.Context, *DB) ([]string, error) {
	return nil, errors.New("--distribute needs PostgreSQL with Citus: run CREATE EXTENSION citus in this database, and add its workers")
}

// RefreshStatistics does nothing, for an engine that needs no statistics or keeps them fresh itself.
func (Standard) RefreshStatistics(context.Context, Session) error { return nil }

// ShortenLog does nothing, since a server looks after its own log.
func (Standard) ShortenLog(context.Context, *DB) error { return nil }

// RequestErasure does nothing, since a server's files are out of Pith's reach.
func (Standard) RequestErasure(context.Context, *Tx) error { return nil }

// ErasureRequested is always false.
func (Standard) ErasureRequested() bool { return false }

// ErasePurged does nothing.
func (Standard) ErasePurged(context.Context, *DB, func(context.Context) (bool, error)) (bool, error) {
	return false, nil
}
