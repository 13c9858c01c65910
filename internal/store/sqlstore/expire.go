package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"pith/internal/account"
)

const (
	// feedRetention is how long a process may be away and still catch up without reloading.
	feedRetention = 10 * time.Minute
	// writerRetention is far longer than a process goes on sending one batch of clicks.
	writerRetention = 30 * 24 * time.Hour
	sweepLinks      = 250
	// busyLinks have their rows swept together when there are too many for one transaction.
	busyLinks = 16
	tidyRows  = 2000
)

// Tidy removes the rows that have served their purpose, a little at a time.
// Any number of processes may run it at once.
func (s *Store) Tidy(ctx context.Context) error {
	now := s.now()
	return s.dialect.failure(errors.Join(
		s.trimFeed(ctx, now.Add(-feedRetention)),
		deleteBefore[[]byte](ctx, s, "claims", "hash", "expires_at", now),
		deleteBefore[[]byte](ctx, s, "link_tickets", "ticket", "expires_at", now),
		deleteBefore[[]byte](ctx, s, "allowances", "hash", "expires_at", now),
		deleteWhere[[]byte](ctx, s, "credentials", "hash", "kind <> ? AND expires_at < ?", string(account.TokenKind), now.UnixMicro()),
		s.trimSubmissions(ctx, now),
		s.trimSightings(ctx, now.Add(-sightingRetention)),
		s.SweepVisits(ctx),
		s.correctLanes(ctx, webhooksFollow, webhooksWantLinks),
		s.sweepDeliveries(ctx),
		deleteBefore[int64](ctx, s, "title_queue", "link_id", "due_at", now.Add(-titleRetention)),
		deleteBefore[int64](ctx, s, "click_writers", "writer", "seen_at", now.Add(-writerRetention)),
	))
}

// trimFeed cuts each lane from its start, so that what remains has no gaps.
func (s *Store) trimFeed(ctx context.Context, before time.Time) error {
	type span struct{ lane, from, to int64 }
	spans, err := collect(ctx, s.reader, func(rows *sql.Rows) (p span, err error) {
		err = rows.Scan(&p.lane, &p.from, &p.to)
		return p, err
	}, "SELECT lane, MIN(seq), MAX(seq) FROM feed WHERE written_at < ? GROUP BY lane", before.UnixMicro())
	for _, p := range spans {
		for seq := p.from; seq <= p.to && err == nil; seq += tidyRows {
			err = s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
				_, err := tx.exec(ctx, "DELETE FROM feed WHERE lane = ? AND seq <= ?", p.lane, min(seq+tidyRows-1, p.to))
				return err
			})
		}
	}
	return err
}

// SweepVisits removes the visits and roll-ups of the links that have been purged.
func (s *Store) SweepVisits(ctx context.Context) error {
	for {
		ids, err := collect(ctx, s.reader, scalar[int64], "SELECT link_id FROM purged_links LIMIT ?", sweepLinks)
		if err != nil || len(ids) == 0 {
			return s.dialect.failure(err)
		}
		list := numbers(ids)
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
			return s.dialect.failure(err)
		}
	}
}

// sweepTable removes the rows of some links from a table, in one transaction if they are few.
func sweepTable[K any](ctx context.Context, s *Store, table, key string, ids []value) error {
	rows := " FROM " + table + " WHERE link_id IN " + marks(len(ids))
	found, err := first(ctx, s.reader, scalar[int], "SELECT COUNT(*) FROM (SELECT 1 AS one"+rows+" LIMIT ?) counted", slices.Concat(ids, []value{tidyRows})...)
	switch {
	case err != nil || found == 0:
		return err
	case found < tidyRows:
		return s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
			_, err := tx.exec(ctx, "DELETE"+rows, ids...)
			return err
		})
	}
	for part := range slices.Chunk(ids, busyLinks) {
		if err := deleteWhere[K](ctx, s, table, key, "link_id IN "+marks(len(part)), part...); err != nil {
			return err
		}
	}
	return nil
}

func deleteBefore[K any](ctx context.Context, s *Store, table, key, column string, before time.Time) error {
	return deleteWhere[K](ctx, s, table, key, column+" < ?", before.UnixMicro())
}

// deleteWhere removes the rows that meet a condition, a few values of a column of type K at a time.
func deleteWhere[K any](ctx context.Context, s *Store, table, key, condition string, args ...value) error {
	for {
		keys, err := collect(ctx, s.reader, func(rows *sql.Rows) (value, error) { return scalar[K](rows) },
			"SELECT "+key+" FROM "+table+" WHERE "+condition+" LIMIT ?", slices.Concat(args, []value{maxInList})...)
		if err != nil || len(keys) == 0 {
			return err
		}
		err = s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
			_, err := tx.exec(ctx, "DELETE FROM "+table+" WHERE "+key+" IN "+marks(len(keys))+" AND "+condition, slices.Concat(keys, args)...)
			return err
		})
		if err != nil {
			return err
		}
	}
}
