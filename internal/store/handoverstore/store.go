// Package handoverstore takes the name of a removed or renamed user out of the tables that may have it
// many times. It works in short transactions, each of which is harmless to repeat.
package handoverstore

import (
	"context"
	"errors"
	"strconv"
	"time"

	"pith/internal/account"
	"pith/internal/lookup/resolve"
	"pith/internal/store/accountstore"
	"pith/internal/store/changefeed"
	"pith/internal/store/linkstore"
	"pith/internal/store/settingstore"
	"pith/internal/store/sqldb"
)

const (
	// checkSetting holds the Unix time until which changes to links check that their users exist.
	checkSetting = "check_users_until"
	// checkFor is far longer than a request that began under the old name, such as an import, can go on.
	checkFor = 24 * time.Hour
)

// Store carries out hand-overs.
type Store struct {
	db    *sqldb.DB
	links *linkstore.Store
}

// New returns the Store on db.
func New(db *sqldb.DB, links *linkstore.Store) *Store { return &Store{db, links} }

// OwnedLinks implements account.HandOverStore.
func (s *Store) OwnedLinks(ctx context.Context, name string) (int64, error) {
	n, err := sqldb.First(ctx, s.db.Reader, sqldb.Scalar[int64], "SELECT COUNT(*) FROM links WHERE owner = ?", name)
	return n, s.db.Failure(err)
}

// job is one process's work on a hand-over.
type job struct {
	*Store
	*account.HandOver
}

// CarryOut implements account.HandOverStore.
func (s *Store) CarryOut(ctx context.Context, h *account.HandOver) error {
	j := job{s, h}
	// The links go first, since until then an edit by a teammate can add the name to a history or a tombstone.
	for _, step := range []func(context.Context) error{j.startUserChecks, j.moveLinks, j.moveTombstones, j.rewriteHistories, j.rewriteOtherTables} {
		if err := step(ctx); errors.Is(err, sqldb.ErrDoneElsewhere) {
			return nil
		} else if err != nil {
			return s.db.Failure(err)
		}
	}
	return nil
}

// startUserChecks waits for the changes to links that are under way, and makes later ones check their users.
func (j job) startUserChecks(ctx context.Context) error {
	if err := j.write(ctx, func(context.Context, *sqldb.Tx, *account.HandOver) error { return nil }); err != nil {
		return err
	}
	return changefeed.SetSubscriber(ctx, j.db, changefeed.UserChecks, j.wantsChecks)
}

func (s *Store) wantsChecks(ctx context.Context, session sqldb.Session) (bool, error) {
	open, err := sqldb.First(ctx, session, sqldb.Scalar[int], "SELECT 1 FROM hand_overs LIMIT 1")
	if open == 1 || err != nil {
		return true, err
	}
	text, err := settingstore.Get(ctx, session, checkSetting)
	until, _ := strconv.ParseInt(text, 10, 64) // 0 if there is no such setting
	return s.db.Now().Unix() < until, err
}

// write runs body with the hand-over as it is stored, and locked. It fails with sqldb.ErrDoneElsewhere once
// another process has ended the hand-over, since the name may be someone else's by then.
func (j job) write(ctx context.Context, body func(context.Context, *sqldb.Tx, *account.HandOver) error) error {
	return j.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		h, err := sqldb.First(ctx, tx.Session, accountstore.ScanHandOver, accountstore.SelectHandOvers+" WHERE name = ?"+tx.ForUpdate(), j.Name)
		if err != nil {
			return err
		} else if h == nil || h.ID != j.ID {
			return sqldb.ErrDoneElsewhere
		}
		if _, err := tx.Exec(ctx, "UPDATE hand_overs SET worked_at = ? WHERE name = ?", sqldb.Micros(tx.Now()), h.Name); err != nil {
			return err
		}
		return body(ctx, tx, h)
	})
}

// EndHandOver implements account.HandOverStore.
func (s *Store) EndHandOver(ctx context.Context, h *account.HandOver) error {
	err := job{s, h}.write(ctx, func(ctx context.Context, tx *sqldb.Tx, h *account.HandOver) error {
		if _, err := tx.Exec(ctx, "DELETE FROM hand_overs WHERE name = ?", h.Name); err != nil {
			return err
		}
		if err := settingstore.Set(ctx, tx, checkSetting, strconv.FormatInt(tx.Now().Add(checkFor).Unix(), 10)); err != nil {
			return err
		}
		if !h.Renamed {
			if err := errors.Join(tx.RequestErasure(ctx), tx.DB.DeleteUpgradeBackup()); err != nil {
				return err
			}
		}
		_, err := changefeed.Append(ctx, tx, []resolve.Change{{Key: resolve.PolicyKey}})
		return err
	})
	if errors.Is(err, sqldb.ErrDoneElsewhere) {
		return nil
	}
	return err
}

// DeleteExpired ends the checks on users once checkFor has passed since the last hand-over.
func (s *Store) DeleteExpired(ctx context.Context, _ time.Time) error {
	return changefeed.SyncSubscriber(ctx, s.db, changefeed.UserChecks, s.wantsChecks)
}
