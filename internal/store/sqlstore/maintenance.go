package sqlstore

import (
	"context"
	"errors"
	"time"

	"pith/internal/store/schema"
	"pith/internal/store/search"
)

// DeleteExpired removes the expired rows of every store, a few to a transaction.
// Any number of processes may run it at once.
func (s *Store) DeleteExpired(ctx context.Context) (err error) {
	now := s.DB.Now()
	for _, part := range []interface {
		DeleteExpired(context.Context, time.Time) error
	}{s.feed, s.handOvers, s.links, s.limits, s.accounts, s.forms, s.clicks, s.webhooks, s.checks} {
		err = errors.Join(err, part.DeleteExpired(ctx, now))
	}
	return s.DB.Failure(errors.Join(err, schema.DropLockoutViews(ctx, s.DB)))
}

// eraseIndexTime is about the most time that one call of ErasePurged spends on the search index.
const eraseIndexTime = 10 * time.Second

// IndexLinks brings the search index up to date with new, edited and purged links, for about as long as duration.
func (s *Store) IndexLinks(ctx context.Context, duration time.Duration) error {
	_, err := search.Index(ctx, s.DB, search.Changed, duration)
	return err
}

// RefreshStatistics keeps the engine's plans right after a large load. It is cheap if there has been none.
func (s *Store) RefreshStatistics(ctx context.Context) error {
	return s.DB.Failure(s.DB.Engine.RefreshStatistics(ctx, s.DB.Reader))
}

// ShortenLog empties SQLite's write-ahead log if it has grown large. It is cheap if it has not.
func (s *Store) ShortenLog(ctx context.Context) error { return s.DB.Engine.ShortenLog(ctx, s.DB) }

// ErasePurged removes the text that purges, by any process, have left in SQLite's files. It works for a
// bounded time, and reports whether work is left.
func (s *Store) ErasePurged(ctx context.Context) (more bool, err error) {
	return s.DB.Engine.ErasePurged(ctx, s.DB, func(ctx context.Context) (bool, error) {
		if err := s.SweepVisits(ctx); err != nil {
			return true, err
		}
		return search.Index(ctx, s.DB, search.Purged, eraseIndexTime)
	})
}

// DiskSpace returns the database's size and its disk's free space, which is nil if it cannot be seen.
func (s *Store) DiskSpace(ctx context.Context) (used int64, free *int64, err error) {
	space, err := s.DB.Engine.Space(ctx, s.DB.Reader)
	return space.Used, space.Free, s.DB.Failure(err)
}

// HasPurged reports whether this process has ever left work for ErasePurged.
func (s *Store) HasPurged() bool { return s.DB.Engine.ErasureRequested() }

// Distribute spreads the large tables over a Citus cluster's workers. It returns the tables that it
// spread, and skips any that were spread already.
func (s *Store) Distribute(ctx context.Context) ([]string, error) {
	return s.DB.Engine.Distribute(ctx, s.DB)
}
