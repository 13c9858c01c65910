package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"pith/internal/store/breath"
)

// value is an argument or a destination for database/sql, which has no narrower type for them.
type value = any

const (
	// maxInList bounds the values in one IN (...).
	maxInList = 500
	// statementBytes keeps an INSERT, escaped, well within MariaDB's default packet of 16 MiB.
	statementBytes = 2 << 20
	// readTimeout bounds a read whose caller has set no deadline.
	readTimeout = 2 * time.Minute
	// A query and a transaction make way for requests for so long.
	readPatience  = time.Second
	writePatience = 150 * time.Millisecond
)

// table describes a table for the statements that are generated.
type table struct {
	name, key, columns string
}

// session runs statements, written with ? for arguments, on a pool or in a transaction.
type session struct {
	db interface {
		ExecContext(ctx context.Context, query string, args ...value) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...value) (*sql.Rows, error)
	}
	*dialect
	// work is a transaction's. Without it, each query is work of its own for lungs, which may be nil too.
	work  *breath.Work
	lungs *breath.Lungs
}

// exec returns the number of rows changed.
func (s session) exec(ctx context.Context, query string, args ...value) (int64, error) {
	s.work.Breathe()
	result, err := s.db.ExecContext(ctx, s.bind(query), s.replanLists(query, args)...)
	if err != nil {
		return 0, s.blameText(err, args)
	}
	return result.RowsAffected()
}

// each calls scan for every row. scan must not run another statement on the session.
func (s session) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...value) (err error) {
	defer s.queries.since(time.Now(), &err)
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, readTimeout)
		defer cancel()
	}
	work := s.work
	if work == nil {
		work = s.lungs.Begin(readPatience, nil)
	}
	rows, err := s.db.QueryContext(ctx, s.bind(query), s.replanLists(query, args)...)
	if err != nil {
		return s.blameText(err, args)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); errors.Is(err, errEnoughRows) {
			break
		} else if err != nil {
			return err
		}
		work.Breathe()
	}
	return s.blameText(errors.Join(rows.Err(), rows.Close()), args)
}

// collect returns what scan makes of every row.
func collect[T any](ctx context.Context, s session, scan func(*sql.Rows) (T, error), query string, args ...value) ([]T, error) {
	var all []T
	err := s.each(ctx, func(rows *sql.Rows) error {
		item, err := scan(rows)
		all = append(all, item)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// first returns what scan makes of the only row, or the zero value if there is none.
func first[T any](ctx context.Context, s session, scan func(*sql.Rows) (T, error), query string, args ...value) (item T, err error) {
	all, err := collect(ctx, s, scan, query, args...)
	if len(all) > 0 {
		item = all[0]
	}
	return item, err
}

// scalar scans a row of one column.
func scalar[T any](rows *sql.Rows) (v T, err error) {
	err = rows.Scan(&v)
	return v, err
}

// eachIn runs a query whose arguments are the list that stands for {list} or {array}, and then more.
func (s session) eachIn(ctx context.Context, scan func(*sql.Rows) error, query string, list []value, more ...value) error {
	for part := range slices.Chunk(list, maxInList) {
		if err := s.each(ctx, scan, withList(query, len(part)), append(part, more...)...); err != nil {
			return err
		}
	}
	return nil
}

// byBothKeys is a condition for eachIn on a key of two numbers: a list of the one, and a value of the other,
// such as a day.
//
// PostgreSQL would rather read the whole day than look up the list, both if the day is newer than its
// statistics, when it expects no rows, and if it has none yet, when it expects a long list to match them all.
// It cannot see into a subquery, and assumes an average day and a list of ten.
func (s session) byBothKeys(listed, other string) string {
	if s.family == postgresFamily && !s.sharded {
		return listed + " = ANY (CAST((SELECT CAST(ARRAY{array} AS BIGINT[])) AS BIGINT[])) AND " + other + " = (SELECT CAST(? AS BIGINT))"
	}
	return listed + " IN {list} AND " + other + " = ?"
}

// lockIn is eachIn that locks the rows. The list must be sorted, or two callers could deadlock.
func (s session) lockIn(ctx context.Context, scan func(*sql.Rows) error, query string, list []value) error {
	size := maxInList
	if s.sharded {
		size = 1
	}
	for part := range slices.Chunk(list, size) {
		if err := s.eachIn(ctx, scan, query+s.forUpdate, part); err != nil {
			return err
		}
	}
	return nil
}

// execIn is eachIn for a statement that returns no rows.
func (s session) execIn(ctx context.Context, query string, list []value) error {
	for part := range slices.Chunk(list, maxInList) {
		if _, err := s.exec(ctx, withList(query, len(part)), part...); err != nil {
			return err
		}
	}
	return nil
}

func withList(query string, n int) string {
	if before, after, found := strings.Cut(query, "{array}"); found {
		return before + "[" + strings.Trim(marks(n), "()") + "]" + after
	}
	return strings.Replace(query, "{list}", marks(n), 1)
}

func marks(n int) string { return "(" + strings.Repeat("?, ", n-1) + "?)" }

// insert writes rows in order, and returns how many the database counted.
func (s session) insert(ctx context.Context, t table, ending string, rows ...[]value) (inserted int64, err error) {
	query, size := "", 0
	for len(rows) > 0 {
		part := rows[:s.rowsThatFit(rows)]
		rows = rows[len(part):]
		if len(part) != size {
			row := marks(len(part[0]))
			size = len(part)
			query = "INSERT INTO " + t.name + " (" + t.columns + ") VALUES " + strings.Repeat(row+", ", size-1) + row + ending
		}
		n, err := s.exec(ctx, query, slices.Concat(part...)...)
		if err != nil {
			return 0, err
		}
		inserted += n
	}
	return inserted, nil
}

func (s session) rowsThatFit(rows [][]value) (n int) {
	if s.rowsPerInsert == 1 {
		return 1
	}
	for bytes := 0; n < min(len(rows), s.rowsPerInsert) && bytes < statementBytes; n++ {
		for _, v := range rows[n] {
			switch v := v.(type) {
			case string:
				bytes += len(v)
			case []byte:
				bytes += len(v)
			}
		}
	}
	return n
}

// update rewrites the row with the same key. The key must be the table's first columns.
func (s session) update(ctx context.Context, t table, row []value) error {
	n := strings.Count(t.key, ",") + 1
	set := strings.ReplaceAll(strings.TrimPrefix(t.columns, t.key+", "), ",", " = ?,") + " = ?"
	where := strings.ReplaceAll(t.key, ",", " = ? AND") + " = ?"
	_, err := s.exec(ctx, "UPDATE "+t.name+" SET "+set+" WHERE "+where, slices.Concat(row[n:], row[:n])...)
	return err
}

// numbers makes a list for eachIn.
func numbers[N ~int64](list []N) []value {
	values := make([]value, len(list))
	for i, n := range list {
		values[i] = int64(n)
	}
	return values
}

// micros stores a time, and the zero time as NULL.
func micros(t time.Time) value {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}

// timeColumn scans what micros stored.
type timeColumn struct{ into *time.Time }

func (c timeColumn) Scan(src value) error {
	var n sql.NullInt64
	if err := n.Scan(src); err != nil {
		return err
	}
	if *c.into = (time.Time{}); n.Valid {
		*c.into = time.UnixMicro(n.Int64).UTC()
	}
	return nil
}
