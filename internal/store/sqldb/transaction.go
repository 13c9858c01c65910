package sqldb

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"pith/internal/base/delay"
	"pith/internal/base/yield"
)

const (
	// WriteTimeout bounds a transaction, with its waits for locks and its retries.
	WriteTimeout = 15 * time.Second
	// MaxBackoff is the longest wait between two tries.
	MaxBackoff = 250 * time.Millisecond
	// reconnectTimeout is how long a write goes on trying to reach a database that has gone away.
	reconnectTimeout = 3 * time.Second
	// maxWritePauses is the most time that one transaction spends yielding to requests.
	maxWritePauses = 150 * time.Millisecond
)

// ErrDoneElsewhere rolls back a transaction whose work another process has done. It is not counted as a failure.
var ErrDoneElsewhere = errors.New("another process has done this work")

// Tx is a session whose statements commit together.
type Tx struct {
	Session
	DB *DB
	// ConfirmCommit, if set, finds out whether the transaction committed when the reply to its COMMIT
	// was lost. Appending to the change feed sets it.
	ConfirmCommit CommitCheck
}

// CommitCheck reports whether a transaction committed, or an error that can be shown if that stays unknown.
type CommitCheck func(context.Context) (committed bool, err error)

// Yielder returns the one that all of the process's long work shares. It may be nil.
func (db *DB) Yielder() *yield.Yielder { return db.yielder }

// Now returns the current time.
func (tx *Tx) Now() time.Time { return tx.DB.Now() }

// RequestErasure records that the transaction deletes text which must not stay in the database's files.
func (tx *Tx) RequestErasure(ctx context.Context) error { return tx.DB.Engine.RequestErasure(ctx, tx) }

// TxFunc is the body of a transaction. It may be run several times. Unless it sets Tx.ConfirmCommit,
// it must be harmless to run again after it has committed, since the reply to a commit may be lost.
type TxFunc func(context.Context, *Tx) error

// Write runs body in a transaction, and retries after a conflict or a lost connection. Its error can be shown.
func (db *DB) Write(ctx context.Context, body TxFunc) (err error) {
	defer db.transactions.since(time.Now(), &err)
	ctx, cancel := context.WithTimeout(ctx, WriteTimeout)
	defer cancel()
	var lostAt time.Time
	for backoff := time.Millisecond; ; backoff = min(2*backoff, MaxBackoff) {
		confirm, err := db.attempt(ctx, body)
		if err == nil {
			return nil
		}
		if confirm != nil {
			if committed, unknown := confirm(ctx); committed || unknown != nil {
				return unknown
			}
		}
		switch db.Classify(err) {
		case Contended:
			db.FeedLane.Store(rand.Int32())
		case Disconnected:
			if lostAt.IsZero() {
				lostAt = time.Now()
			}
			if time.Since(lostAt) > reconnectTimeout {
				return db.Failure(err)
			}
		case Unclassified, Rejected, DiskFull:
			return db.Failure(err)
		}
		if delay.For(ctx, rand.N(backoff)) != nil {
			return db.Failure(err)
		}
	}
}

// WriteOnce runs body in a transaction, with no time-out or retry, and returns the driver's own error.
func (db *DB) WriteOnce(ctx context.Context, body TxFunc) error {
	_, err := db.attempt(ctx, body)
	return err
}

// attempt also returns Tx.ConfirmCommit if the transaction may have committed in spite of the error.
func (db *DB) attempt(ctx context.Context, body TxFunc) (CommitCheck, error) {
	begun, err := db.WritePool.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = begun.Rollback() }() // does nothing after a commit
	tx := &Tx{Session: db.On(begun), DB: db}
	tx.task = db.yielder.Begin(maxWritePauses, func() bool { return db.urgentWrites.Load() > 0 })
	if err := body(ctx, tx); err != nil {
		return nil, err
	}
	err = begun.Commit()
	if err == nil || !db.Engine.Config().Remote || db.Classify(err) == Contended {
		return nil, err
	}
	return tx.ConfirmCommit, err
}

// WriteUrgently is Write for a caller that must not wait long for its turn: until body begins, the
// transactions ahead of it do not yield the processor.
func (db *DB) WriteUrgently(ctx context.Context, body TxFunc) error {
	db.urgentWrites.Add(1)
	begun := sync.OnceFunc(func() { db.urgentWrites.Add(-1) })
	defer begun()
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		begun()
		return body(ctx, tx)
	})
}
