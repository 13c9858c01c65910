package clickstore

import (
	"context"
	"math"
	"slices"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// sweepLinks is how many purged links are looked for in one pass over the blocks.
const sweepLinks = 50_000

// DeleteExpired removes the visits of purged links. The row that each process has in click_writers stays for
// good, since its spool may be adopted at any later time, with batches that are stored already.
func (s *Store) DeleteExpired(ctx context.Context, _ time.Time) error { return s.SweepVisits(ctx) }

// SweepVisits removes the visits and roll-ups of the links that have been purged.
func (s *Store) SweepVisits(ctx context.Context) error {
	for {
		ids, err := sqldb.Collect(ctx, s.db.Reader, sqldb.Scalar[link.ID], "SELECT link_id FROM purged_links ORDER BY link_id LIMIT ?", sweepLinks)
		if err != nil || len(ids) == 0 {
			return s.db.Failure(err)
		}
		err = s.erase(ctx, ids, math.MaxInt64)
		for part := range slices.Chunk(ids, sqldb.MaxDeleteRows) {
			if err == nil {
				err = s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
					_, err := tx.ExecIn(ctx, "DELETE FROM purged_links WHERE link_id IN (?)", sqldb.Int64s(part))
					return err
				})
			}
		}
		if err != nil {
			return s.db.Failure(err)
		}
	}
}
