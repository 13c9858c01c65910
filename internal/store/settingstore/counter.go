package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math"
)

// Lease reserves n consecutive IDs, none below floor and all above any leased before.
func (s *Store) Lease(ctx context.Context, counter string, floor, n int64) (start int64, err error) {
	// A try whose reply was lost only leaves its IDs unused.
	err = s.write(ctx, func(ctx context.Context, tx *transaction) error {
		start, err = tx.lease(ctx, counter, floor, n)
		return err
	})
	return start, err
}

func (tx *transaction) lease(ctx context.Context, counter string, floor, n int64) (int64, error) {
	t := table{"counters", "name", "name, high"}
	if _, err := tx.insert(ctx, t, tx.ignoreConflicts(t), []value{counter, -1}); err != nil {
		return 0, err
	}
	high, err := first(ctx, tx.session, scalar[int64], "SELECT high FROM counters WHERE name = ?"+tx.forUpdate, counter)
	if err != nil {
		return 0, err
	}
	if max(high, floor) > math.MaxInt64-n {
		return 0, fmt.Errorf("counter %s has reached the end of 64 bits", counter)
	}
	start := max(high+1, floor)
	return start, tx.update(ctx, t, []value{counter, start + n - 1})
}

// CounterHighs returns the highest ID ever leased, by counter.
func (s *Store) CounterHighs(ctx context.Context) (map[string]int64, error) {
	highs := map[string]int64{}
	err := s.reader.each(ctx, func(rows *sql.Rows) error {
		var name string
		var high int64
		err := rows.Scan(&name, &high)
		highs[name] = high
		return err
	}, "SELECT name, high FROM counters")
	return highs, s.dialect.failure(err)
}
