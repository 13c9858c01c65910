package limitstore

import (
	"context"
	"errors"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

var errAllowanceUsed = errors.New("an allowance is used up")

// UseAllowances adds one to each count and reports true, or else changes none. While the disk is
// full, it counts in this process's memory, on top of what the database holds.
func (s *Store) UseAllowances(ctx context.Context, allowances []link.Allowance, until time.Time) (bool, error) {
	unsaved := &s.unsaved
	check := func(ctx context.Context, s sqldb.Session, slack int64) error {
		for _, a := range allowances {
			used, err := sqldb.First(ctx, s, sqldb.Scalar[int64], "SELECT used FROM allowances WHERE hash = ?", a.Hash[:])
			if err != nil {
				return err
			}
			if used+unsaved.of(a.Hash) >= a.Limit+slack {
				return errAllowanceUsed
			}
		}
		return nil
	}
	// Check before writing, so that a client that is locked out already causes no write.
	err := s.db.Failure(check(ctx, s.db.Lookups, 0))
	if err == nil {
		err = s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
			t := sqldb.Table{Name: "allowances", Key: "hash", Columns: "hash, used, expires_at"}
			for _, a := range allowances {
				if _, err := tx.Insert(ctx, t, tx.Upsert(t, "used = {old.used} + 1"), []sqldb.Value{a.Hash[:], 1, sqldb.Micros(until)}); err != nil {
					return err
				}
			}
			return check(ctx, tx.Session, 1)
		})
	}
	if err != nil && s.db.Classify(err) == sqldb.DiskFull && unsaved.add(allowances, 1, s.db.Now()) {
		if err = s.db.Failure(check(ctx, s.db.Lookups, 1)); err != nil {
			unsaved.add(allowances, -1, s.db.Now())
		}
	}
	if errors.Is(err, errAllowanceUsed) {
		return false, nil
	}
	return err == nil, err
}

// ReturnAllowances undoes UseAllowances.
func (s *Store) ReturnAllowances(ctx context.Context, allowances []link.Allowance) error {
	if s.unsaved.takeBack(allowances) {
		return nil
	}
	err := s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		for _, a := range allowances {
			if _, err := tx.Exec(ctx, "UPDATE allowances SET used = used - 1 WHERE hash = ? AND used > 0", a.Hash[:]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && s.db.Classify(err) == sqldb.DiskFull {
		s.unsaved.add(allowances, -1, s.db.Now())
		return nil
	}
	return err
}
