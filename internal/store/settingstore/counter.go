package settingstore

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"slices"

	"pith/internal/store/sqldb"
)

// LinkIDCounter numbers links.
const LinkIDCounter = "link_id"

// VisitCounter numbers visits. The lock on its row also serializes folds.
const VisitCounter = "visit_id"

// AccountsCounter counts changes to accounts. The lock on its row serializes them.
const AccountsCounter = "account_changes"

func countersTable() sqldb.Table {
	return sqldb.Table{Name: "counters", Key: "name", Columns: "name, high"}
}

// Lease reserves n consecutive IDs, none below floor and all above any leased before.
func (s *Store) Lease(ctx context.Context, counter string, floor, n int64) (start int64, err error) {
	// A try whose reply was lost only leaves its IDs unused.
	err = s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		start, err = Lease(ctx, tx, counter, floor, n)
		return err
	})
	return start, err
}

// Lease is Store.Lease within a transaction. It locks the counter's row until the commit.
func Lease(ctx context.Context, tx *sqldb.Tx, counter string, floor, n int64) (int64, error) {
	t := countersTable()
	if _, err := tx.Insert(ctx, t, tx.IgnoreConflicts(t), []sqldb.Value{counter, -1}); err != nil {
		return 0, err
	}
	high, err := sqldb.First(ctx, tx.Session, sqldb.Scalar[int64], "SELECT high FROM counters WHERE name = ?"+tx.ForUpdate(), counter)
	if err != nil {
		return 0, err
	}
	if max(high, floor) > math.MaxInt64-n {
		return 0, fmt.Errorf("counter %s has reached the end of 64 bits", counter)
	}
	start := max(high+1, floor)
	return start, tx.Update(ctx, t, []sqldb.Value{counter, start + n - 1})
}

// High returns the highest ID ever leased from a counter, or 0.
func High(ctx context.Context, s sqldb.Session, counter string) (int64, error) {
	return sqldb.First(ctx, s, sqldb.Scalar[int64], "SELECT high FROM counters WHERE name = ?", counter)
}

// CounterHighs returns the highest ID ever leased, by counter.
func (s *Store) CounterHighs(ctx context.Context) (map[string]int64, error) {
	highs, err := Highs(ctx, s.db.Reader)
	return highs, s.db.Failure(err)
}

// Highs is Store.CounterHighs on any session.
func Highs(ctx context.Context, s sqldb.Session) (map[string]int64, error) {
	highs := map[string]int64{}
	return highs, s.Each(ctx, func(rows *sql.Rows) error {
		var name string
		var high int64
		err := rows.Scan(&name, &high)
		highs[name] = high
		return err
	}, "SELECT name, high FROM counters")
}

// RaiseCounters sets each counter to the given value, unless the counter is higher already.
func (s *Store) RaiseCounters(ctx context.Context, highs map[string]int64) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error { return Raise(ctx, tx, highs) })
}

// Raise is Store.RaiseCounters within a transaction.
func Raise(ctx context.Context, tx *sqldb.Tx, highs map[string]int64) error {
	var rows [][]sqldb.Value
	for _, name := range slices.Sorted(maps.Keys(highs)) {
		rows = append(rows, []sqldb.Value{name, highs[name]})
	}
	t := countersTable()
	_, err := tx.Insert(ctx, t, tx.Upsert(t, "high = CASE WHEN {old.high} > {new.high} THEN {old.high} ELSE {new.high} END"), rows...)
	return err
}
