package sqldb

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"pith/internal/base/fault"
	"pith/internal/link"
)

// Usage is how much of one kind of work the database has been given.
type Usage struct {
	Done, Failed int64
	Took         time.Duration
}

type meter struct{ done, failed, nanoseconds atomic.Int64 }

// since counts one query or transaction. A caller that has gone away, or a refusal by the rules, is not a
// failure of the database.
func (m *meter) since(began time.Time, outcome *error) {
	err := *outcome
	m.done.Add(1)
	m.nanoseconds.Add(int64(time.Since(began)))
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, ErrDoneElsewhere) || errors.Is(err, link.ErrKeyTaken) {
		return
	}
	if f, shown := errors.AsType[*fault.Error](err); !shown || f.Code == fault.Unavailable {
		m.failed.Add(1)
	}
}

func (m *meter) usage() Usage {
	return Usage{m.done.Load(), m.failed.Load(), time.Duration(m.nanoseconds.Load())}
}

// Usage returns the figures since Open: for queries, and for write transactions with their retries.
func (db *DB) Usage() (queries, transactions Usage) {
	return db.queries.usage(), db.transactions.usage()
}
