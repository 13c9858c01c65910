package clickstore

import (
	"context"
	"errors"
	"slices"
	"time"

	"pith/internal/store/sqldb"
)

const (
	// writerRetention is far longer than a process goes on sending one batch of clicks.
	writerRetention = 30 * 24 * time.Hour
	// sweepLinks is how many purged links have their rows deleted together. If those rows are too many
	// for one transaction, the links are taken busyLinks at a time.
	sweepLinks = 250
	busyLinks  = 16
)

// DeleteExpired removes old visitor tokens, the visits of purged links, and writers that have long stopped.
func (s *Store) DeleteExpired(ctx context.Context, now time.Time) error {
	return errors.Join(
		s.deleteOldVisitors(ctx, now.Add(-visitorRetention)),
		s.SweepVisits(ctx),
		sqldb.DeleteBefore[int64](ctx, s.db, "click_writers", "writer", "seen_at", now.Add(-writerRetention)),
	)
}

// SweepVisits removes the visits and roll-ups of the links that have been purged.
func (s *Store) SweepVisits(ctx context.Context) error {
	for {
		ids, err := sqldb.Collect(ctx, s.db.Reader, sqldb.Scalar[int64], "SELECT link_id FROM purged_links LIMIT ?", sweepLinks)
		if err != nil || len(ids) == 0 {
			return s.db.Failure(err)
		}
		list := sqldb.Int64s(ids)
		err = errors.Join(
			sweepTable[int64](ctx, s, "visit_packs", "id", list),
			sweepTable[string](ctx, s, "visit_destinations", "name", list),
			sweepTable[int64](ctx, s, "imported_visits", "unix_second", list),
			sweepTable[int64](ctx, s, "quarter_rollups", "starts_at", list),
			sweepTable[int64](ctx, s, "day_rollups", "starts_at", list),
		)
		if err == nil {
			err = sweepTable[int64](ctx, s, "purged_links", "link_id", list)
		}
		if err != nil {
			return s.db.Failure(err)
		}
	}
}

// sweepTable removes the rows of some links from a table, in one transaction if they are few.
func sweepTable[K any](ctx context.Context, s *Store, table, key string, ids sqldb.List) error {
	rows := " FROM " + table + " WHERE link_id IN (?)"
	found, err := sqldb.First(ctx, s.db.Reader, sqldb.Scalar[int], "SELECT COUNT(*) FROM (SELECT 1 AS one"+rows+" LIMIT ?) counted", ids, sqldb.MaxDeleteRows)
	switch {
	case err != nil || found == 0:
		return err
	case found < sqldb.MaxDeleteRows:
		return s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
			_, err := tx.Exec(ctx, "DELETE"+rows, ids)
			return err
		})
	}
	for part := range slices.Chunk(ids, busyLinks) {
		if err := sqldb.DeleteWhere[K](ctx, s.db, table, key, "link_id IN (?)", part); err != nil {
			return err
		}
	}
	return nil
}
