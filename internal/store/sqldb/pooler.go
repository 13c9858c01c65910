package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// A pooler such as PgBouncer lends its few server connections to all the pools of all nodes, so the pools no
// longer keep one kind of work from starving another. Instead a long read keeps its connection only if a
// look-up can still get one meanwhile. Whatever the pooler's size, long reads then never hold all of them.
const (
	// longReadAfter is how long a read may hold a connection without that check.
	longReadAfter = 250 * time.Millisecond
	// spareTimeout bounds the check. Both together are well within LookupTimeout.
	spareTimeout = time.Second
)

// ErrNoConnection is wrapped by the errors that blame a pooler with too few server connections.
var ErrNoConnection = errors.New("no database connection is free")

// ErrNoSpareConnection stops a long read.
var ErrNoSpareConnection = fmt.Errorf("%w: a long read was stopped, since it held the pooler's last server connection, "+
	"which redirects need; raise the pooler's pool size", ErrNoConnection)

// hasSpareConnection is false if a look-up would now be kept waiting.
func (db *DB) hasSpareConnection(ctx context.Context) bool {
	check, cancel := context.WithTimeout(ctx, spareTimeout)
	defer cancel()
	_, err := db.Lookups.Exec(check, "SELECT 1")
	return err == nil || check.Err() == nil || ctx.Err() != nil
}

// stopIfStarvingLookups runs read on tx, and stops it if it goes on holding a pooler's last server connection.
func (db *DB) stopIfStarvingLookups(ctx context.Context, tx *sql.Tx, read func(Conn) error) error {
	if !db.Pooled() {
		return read(tx)
	}
	held, release := context.WithCancelCause(ctx)
	defer release(nil)
	watch := time.AfterFunc(longReadAfter, func() {
		// Cancelling the check when the read ends would cost its connection.
		if !db.hasSpareConnection(db.lifetime) {
			release(ErrNoSpareConnection)
		}
	})
	defer watch.Stop()
	err := read(stoppable{tx, held})
	if cause := context.Cause(held); err != nil && errors.Is(cause, ErrNoSpareConnection) {
		return cause
	}
	return err
}

// stoppable is a transaction whose queries end when held does.
type stoppable struct {
	*sql.Tx
	held context.Context
}

func (s stoppable) QueryContext(ctx context.Context, query string, args ...Value) (*sql.Rows, error) {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(s.held, cancel)
	return s.Tx.QueryContext(ctx, query, args...)
}

// inOwnTx runs one of Reader's queries in a transaction, since behind a pooler only a transaction has the
// settings that its plan depends on.
func (s Session) inOwnTx(ctx context.Context, query func(Session) error) error {
	db := s.readerOf
	return db.inReadTx(ctx, db.ReadPool, &sql.TxOptions{ReadOnly: true}, func(tx *sql.Tx) error {
		return db.stopIfStarvingLookups(ctx, tx, func(conn Conn) error {
			s.conn = conn
			return query(s)
		})
	})
}
