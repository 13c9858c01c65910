// Package checkstore stores the work of checking destinations: the queue, each host's turns and pauses, and
// recent answers. The results are kept with the links.
package checkstore

import (
	"context"
	"errors"
	"time"

	"pith/internal/link/health"
	"pith/internal/store/sqldb"
)

// hostRetention is long, since a host that once answered shows whether the network works.
const hostRetention = 90 * 24 * time.Hour

// Store holds the queue.
type Store struct {
	db *sqldb.DB
}

// New returns the Store on db.
func New(db *sqldb.DB) *Store { return &Store{db: db} }

// DeleteExpired removes old answers, and the idle hosts of which nothing is worth remembering.
func (s *Store) DeleteExpired(ctx context.Context, now time.Time) error {
	return errors.Join(
		sqldb.DeleteBefore[int64](ctx, s.db, "check_answers", "url_digest", "checked_at", now.Add(-health.AnswerLife)),
		sqldb.DeleteWhere[int64](ctx, s.db, "check_hosts", "host",
			"priority IS NULL AND free_at <= ? AND COALESCE(quiet_until, 0) <= ? AND COALESCE(answered_at, 0) < ?",
			now.UnixMicro(), now.UnixMicro(), now.Add(-hostRetention).UnixMicro()),
	)
}
