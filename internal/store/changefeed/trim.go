package changefeed

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/store/sqldb"
)

// BreakFeed leaves a gap in the change feed, so that Redis and any running node drop what they have cached.
func (s *Store) BreakFeed(ctx context.Context) (last *Head, err error) {
	err = s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		if last, err = Append(ctx, tx, nil); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, "DELETE FROM feed WHERE lane = ?", last.Lane); err != nil {
			return err
		}
		return appendTo(ctx, tx, last, nil)
	})
	return last, err
}

// retention is how long a process may be away and still catch up without reloading.
const retention = 10 * time.Minute

// DeleteExpired removes old commits from the start of each lane, so that the rest has no gaps.
func (s *Store) DeleteExpired(ctx context.Context, now time.Time) error {
	type span struct{ lane, from, to int64 }
	spans, err := sqldb.Collect(ctx, s.db.Reader, func(rows *sql.Rows) (p span, err error) {
		err = rows.Scan(&p.lane, &p.from, &p.to)
		return p, err
	}, "SELECT lane, MIN(seq), MAX(seq) FROM feed WHERE written_at < ? GROUP BY lane", now.Add(-retention).UnixMicro())
	for _, p := range spans {
		for seq := p.from; seq <= p.to && err == nil; seq += sqldb.MaxDeleteRows {
			err = s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
				_, err := tx.Exec(ctx, "DELETE FROM feed WHERE lane = ? AND seq <= ?", p.lane, min(seq+sqldb.MaxDeleteRows-1, p.to))
				return err
			})
		}
	}
	return err
}
