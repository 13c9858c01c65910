package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"pith/internal/base/yield"
)

// Value is an argument or a destination for database/sql, which has no narrower type for them.
type Value = any

const (
	// readTimeout bounds a read whose caller has set no deadline.
	readTimeout = 2 * time.Minute
	// maxReadPauses is the most time that one query spends yielding to requests.
	maxReadPauses = time.Second
)

// ErrStopScan is how a scan function tells Session.Each to stop early.
var ErrStopScan = errors.New("no further rows are wanted")

// Conn is a pool, a connection or a transaction of database/sql.
type Conn interface {
	ExecContext(ctx context.Context, query string, args ...Value) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...Value) (*sql.Rows, error)
}

// Session runs statements, written with ? for arguments, on a pool or in a transaction.
type Session struct {
	Dialect
	conn    Conn
	queries *meter
	replan  bool
	renamed renamedTables
	// A transaction's statements share one task. Outside a transaction, each query gets its own task
	// from yielder. A session that has neither never yields.
	task    *yield.Task
	yielder *yield.Yielder
	// readerOf is set for DB.Reader and its copies.
	readerOf *DB
	// pausedBy is set for DB.Lists and its copies.
	pausedBy *DB
}

// Replanning returns a session whose statements are planned afresh for their arguments' values.
func (s Session) Replanning() Session {
	s.replan = true
	return s
}

// bind has a statement with a List planned afresh. A plan that was kept from when a table was small
// would compare each row with each value. Other statements keep their plans, since planning takes
// about as long as a look-up.
func (s Session) bind(query string, args []Value) (string, []Value) {
	query, args, longest := expandLists(s.renamed.apply(query), args)
	return s.Bind(query, args, s.replan || longest > 1)
}

// Exec returns the number of rows changed.
func (s Session) Exec(ctx context.Context, query string, args ...Value) (int64, error) {
	s.task.Yield()
	query, args = s.bind(query, args)
	result, err := s.conn.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, s.explainBadText(err, args)
	}
	return result.RowsAffected()
}

// ExecExpecting is Exec for optimistic locking. It fails with ErrDoneElsewhere if fewer than rows are changed.
func (s Session) ExecExpecting(ctx context.Context, rows int, query string, args ...Value) error {
	changed, err := s.Exec(ctx, query, args...)
	if err == nil && changed < int64(rows) {
		return ErrDoneElsewhere
	}
	return err
}

// ExecAll runs statements that have no arguments, until one fails.
func (s Session) ExecAll(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// Each calls scan for every row. scan must not run another statement on the session.
func (s Session) Each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...Value) (err error) {
	defer s.queries.since(time.Now(), &err)
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, readTimeout)
		defer cancel()
	}
	read := func() error {
		if s.readerOf != nil && s.Pooled() {
			return s.inOwnTx(ctx, func(s Session) error { return s.each(ctx, scan, query, args) })
		}
		return s.each(ctx, scan, query, args)
	}
	if s.pausedBy != nil {
		return s.pausedBy.longRead(ctx, read)
	}
	return read()
}

func (s Session) each(ctx context.Context, scan func(*sql.Rows) error, query string, args []Value) error {
	task := s.task
	if task == nil {
		task = s.yielder.Begin(maxReadPauses, nil)
	}
	query, args = s.bind(query, args)
	rows, err := s.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return s.explainBadText(err, args)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); errors.Is(err, ErrStopScan) {
			break
		} else if err != nil {
			return err
		}
		task.Yield()
	}
	return s.explainBadText(errors.Join(rows.Err(), rows.Close()), args)
}

// Collect returns what scan makes of every row.
func Collect[T any](ctx context.Context, s Session, scan func(*sql.Rows) (T, error), query string, args ...Value) ([]T, error) {
	var all []T
	err := s.Each(ctx, func(rows *sql.Rows) error {
		item, err := scan(rows)
		all = append(all, item)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// First returns what scan makes of the only row, or the zero value if there is none.
func First[T any](ctx context.Context, s Session, scan func(*sql.Rows) (T, error), query string, args ...Value) (item T, err error) {
	all, err := Collect(ctx, s, scan, query, args...)
	if len(all) > 0 {
		item = all[0]
	}
	return item, err
}

// Scalar scans a row of one column.
func Scalar[T any](rows *sql.Rows) (v T, err error) {
	err = rows.Scan(&v)
	return v, err
}
