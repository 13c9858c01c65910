package sqlstore

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"pith/internal/base/delay"
	"pith/internal/base/fault"
	"pith/internal/lookup/resolve"
)

const (
	// writeTimeout bounds a transaction, with its waits for locks and its retries.
	writeTimeout = 15 * time.Second
	// reconnectPatience is how long a write goes on trying to reach a database that has gone away.
	reconnectPatience = 3 * time.Second
	maxBackoff        = 250 * time.Millisecond
)

// transaction is a session whose statements commit together.
type transaction struct {
	session
	store *Store
	// receipt is set by announce.
	receipt *receipt
	// spellings are the new keys that publish must add to key_spellings.
	spellings spellingSet
}

// work is the body of a transaction. It may be run several times. Unless it calls announce, running
// it again must be harmless even after it has committed, since that commit's reply may be lost.
type work func(context.Context, *transaction) error

// write runs w until it commits, or cannot. Its error can be shown.
func (s *Store) write(ctx context.Context, w work) (err error) {
	defer s.transactions.since(time.Now(), &err)
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var lostAt time.Time
	for backoff := time.Millisecond; ; backoff = min(2*backoff, maxBackoff) {
		inDoubt, err := s.attempt(ctx, w)
		if err == nil {
			return nil
		}
		if inDoubt != nil {
			if committed, unknown := s.settle(ctx, inDoubt); committed || unknown != nil {
				return unknown
			}
		}
		switch s.dialect.classify(err) {
		case contended:
			s.lane.Store(rand.Int32N(resolve.Lanes)) // Galera nodes do not see each other's locks
		case disconnected:
			if lostAt.IsZero() {
				lostAt = time.Now()
			}
			if time.Since(lostAt) > reconnectPatience {
				return s.dialect.failure(err)
			}
		case unclassified, rejected, diskFull:
			return s.dialect.failure(err)
		}
		if delay.For(ctx, rand.N(backoff)) != nil {
			return s.dialect.failure(err)
		}
	}
}

// attempt returns a receipt with its error if the transaction announced changes and may have committed.
func (s *Store) attempt(ctx context.Context, w work) (inDoubt *receipt, err error) {
	begun, err := s.writers.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = begun.Rollback() }() // does nothing after a commit
	pauses := s.lungs.Begin(writePatience, func() bool { return s.waiting.Load() > 0 })
	tx := &transaction{session: session{db: begun, dialect: s.dialect, work: pauses}, store: s}
	if err := w(ctx, tx); err != nil {
		return nil, err
	}
	err = begun.Commit()
	if err == nil || s.dialect.family == sqliteFamily || s.dialect.classify(err) == contended {
		return nil, err
	}
	return tx.receipt, err
}

// settle finds out whether a commit whose reply was lost took place. It first commits in the same
// lane itself: after that, the other commit has either happened or never can.
func (s *Store) settle(ctx context.Context, r *receipt) (committed bool, unknown error) {
	for {
		_, err := s.attempt(ctx, func(ctx context.Context, tx *transaction) error {
			head, err := first(ctx, tx.session, scanHead, selectHead+tx.forUpdate, r.lane)
			if err != nil {
				return err
			}
			mark, err := first(ctx, tx.session, scalar[int64], "SELECT mark FROM feed WHERE lane = ? AND seq = ?", r.lane, r.seq)
			committed = mark == r.mark
			if err != nil {
				return err
			}
			return tx.appendCommit(ctx, head, nil)
		})
		if err == nil {
			return committed, nil
		}
		if delay.For(ctx, maxBackoff) != nil {
			return false, &fault.Error{Code: fault.Unavailable, Cause: errors.Join(err, ctx.Err()),
				Message: "the database went away while saving, so the change may or may not have been made; try again, with the same Idempotency-Key if you sent one"}
		}
	}
}
