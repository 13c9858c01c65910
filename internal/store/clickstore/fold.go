package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"pith/internal/analytics/click"
)

// visitCounter numbers visits. Holding its row is also what makes folds take turns.
const visitCounter = "visit_id"

var errFoldedElsewhere = errors.New("another process folded these clicks")

// FoldClicks removes the batches and stores all that comes of them, unless another process got to a batch first.
func (s *Store) FoldClicks(ctx context.Context, load *click.Load) (bool, error) {
	err := s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error { return tx.fold(ctx, load) })
	if errors.Is(err, errFoldedElsewhere) {
		return false, nil
	}
	return err == nil, err
}

func (tx *transaction) fold(ctx context.Context, load *click.Load) error {
	firstID, err := tx.lease(ctx, visitCounter, 1, int64(len(load.Visits))+1)
	if err != nil {
		return err
	}
	if err := tx.removeBatches(ctx, load.Batches); err != nil {
		return err
	}
	// A link that was purged has no counter, and its clicks must not bring it back.
	exists, err := tx.lockCounters(ctx, load.Subjects())
	if err != nil {
		return err
	}
	visits := len(load.Visits)
	if load = load.Only(exists); len(load.Visits) < visits { // the batches held a purged link's destinations
		if err := tx.requestScrub(ctx); err != nil {
			return err
		}
	}
	crowds := load.Crowds()
	sameDay := func(a, b *click.Crowd) bool { return a.Day == b.Day }
	if err := eachRun(crowds, sameDay, func(day []*click.Crowd) error { return tx.addCrowds(ctx, day) }); err != nil {
		return err
	}
	counters, increments := load.Tally(crowds)
	if err := tx.addCounters(ctx, counters); err != nil {
		return err
	}
	sameSpan := func(a, b *click.Increment) bool { return a.Width == b.Width && a.Start.Equal(b.Start) }
	if err := eachRun(increments, sameSpan, func(span []*click.Increment) error { return tx.addToRollups(ctx, span) }); err != nil {
		return err
	}
	for i, v := range load.Visits {
		v.ID = firstID + int64(i)
	}
	return tx.insertVisits(ctx, load.Visits)
}

func clicksTable() table {
	return table{"link_clicks", "link_id", "link_id, clicks, bot_clicks, first_at, last_at, free_clicks"}
}

// lockCounters returns the subjects that exist. Holding a subject's counter guards its roll-ups.
func (tx *transaction) lockCounters(ctx context.Context, subjects []click.Subject) (map[click.Subject]bool, error) {
	var domains [][]value
	for _, subject := range subjects {
		if subject < 0 {
			domains = append(domains, []value{int64(subject), 0, 0, nil, nil, 0})
		}
	}
	if _, err := tx.insert(ctx, clicksTable(), tx.ignoreConflicts(clicksTable()), domains...); err != nil {
		return nil, err
	}
	exists := map[click.Subject]bool{}
	return exists, tx.lockIn(ctx, func(rows *sql.Rows) error {
		subject, err := scalar[click.Subject](rows)
		exists[subject] = true
		return err
	}, "SELECT link_id FROM link_clicks WHERE link_id IN {list} ORDER BY link_id", numbers(subjects))
}

func (tx *transaction) addCounters(ctx context.Context, counters []*click.Counter) error {
	rows := make([][]value, len(counters))
	for i, c := range counters {
		rows[i] = []value{int64(c.Subject), c.Clicks, c.BotClicks, micros(c.First), micros(c.Last), c.FreeClicks}
	}
	_, err := tx.insert(ctx, clicksTable(), tx.upsert(clicksTable(),
		"clicks = {old.clicks} + {new.clicks}, bot_clicks = {old.bot_clicks} + {new.bot_clicks}, free_clicks = {old.free_clicks} + {new.free_clicks}"+
			", first_at = CASE WHEN {old.first_at} <= {new.first_at} THEN {old.first_at} ELSE COALESCE({new.first_at}, {old.first_at}) END"+
			", last_at = CASE WHEN {old.last_at} >= {new.last_at} THEN {old.last_at} ELSE COALESCE({new.last_at}, {old.last_at}) END"), rows...)
	return err
}

// eachRun calls do for each run of items that go together.
func eachRun[T any](items []T, together func(a, b T) bool, do func([]T) error) error {
	for len(items) > 0 {
		end := slices.IndexFunc(items, func(item T) bool { return !together(items[0], item) })
		if end < 0 {
			end = len(items)
		}
		if err := do(items[:end]); err != nil {
			return err
		}
		items = items[end:]
	}
	return nil
}
