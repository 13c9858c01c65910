package sqlstore

import (
	"context"
	"errors"
	"time"

	"pith/internal/link"
)

var errAllowanceUsed = errors.New("an allowance is used up")

// UseAllowances adds one to each count and reports true, or else changes none. While the disk is
// full, it counts in this process's memory, on top of what the database holds.
func (s *Store) UseAllowances(ctx context.Context, allowances []link.Allowance, until time.Time) (bool, error) {
	unsaved := &s.unsaved
	check := func(ctx context.Context, s session, slack int64) error {
		for _, a := range allowances {
			used, err := first(ctx, s, scalar[int64], "SELECT used FROM allowances WHERE hash = ?", a.Hash[:])
			if err != nil {
				return err
			}
			if used+unsaved.of(a.Hash) >= a.Limit+slack {
				return errAllowanceUsed
			}
		}
		return nil
	}
	// Whoever is locked out already does not get to make the database write.
	err := s.dialect.failure(check(ctx, s.lookups, 0))
	if err == nil {
		err = s.write(ctx, func(ctx context.Context, tx *transaction) error {
			t := table{"allowances", "hash", "hash, used, expires_at"}
			for _, a := range allowances {
				if _, err := tx.insert(ctx, t, tx.upsert(t, "used = {old.used} + 1"), []value{a.Hash[:], 1, micros(until)}); err != nil {
					return err
				}
			}
			return check(ctx, tx.session, 1)
		})
	}
	if err != nil && s.dialect.classify(err) == diskFull && unsaved.add(allowances, 1, s.now()) {
		if err = s.dialect.failure(check(ctx, s.lookups, 1)); err != nil {
			unsaved.add(allowances, -1, s.now())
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
	err := s.write(ctx, func(ctx context.Context, tx *transaction) error {
		for _, a := range allowances {
			if _, err := tx.exec(ctx, "UPDATE allowances SET used = used - 1 WHERE hash = ? AND used > 0", a.Hash[:]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && s.dialect.classify(err) == diskFull {
		s.unsaved.add(allowances, -1, s.now())
		return nil
	}
	return err
}
