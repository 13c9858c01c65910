package clickstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"pith/internal/analytics/block"
	"pith/internal/analytics/compact"
	"pith/internal/analytics/rollup"
	"pith/internal/base/yield"
	"pith/internal/store/sqldb"
)

// quietPeriod is how long a day must be left alone before it is summed. A process that is summing a day touches
// it as it goes, which keeps others away.
const quietPeriod = time.Minute

// CompactVisits merges small blocks, sums the days that are over, and stores the sums of today so far. Any number
// of processes may run it at once.
func (s *Store) CompactVisits(ctx context.Context) error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	s.running.DropIdle(s.db.Now())
	days, err := readDays(ctx, s.db.Reader, "state IN (?)", sqldb.Int64s([]dayState{open, retired}))
	if err != nil {
		return s.db.Failure(err)
	}
	slices.Reverse(days)
	return s.eachDay(days, func(d day) error {
		if d.state == retired {
			return s.deleteDay(ctx, d.ID)
		}
		finished := s.finished(d, s.db.Now())
		switch err, now := s.merge(ctx, d.Day, finished), rollup.QuarterOf(s.db.Now()); {
		case err != nil:
			return err
		case finished:
			return s.rollUp(ctx, d, false)
		case d.Start <= now && now < d.End:
			return s.saveToday(ctx, d)
		}
		return nil
	})
}

// eachDay works on each day. A day that another process is working on is left to it, and a damaged day does
// not hold up the others.
func (s *Store) eachDay(days []day, work func(day) error) (damaged error) {
	for _, d := range days {
		if err := work(d); errors.Is(err, block.ErrDamaged) {
			damaged = err
		} else if err != nil && !moved(err) {
			return s.db.Failure(err)
		}
	}
	return damaged
}

// finished reports whether a day ended by some time, and has been quiet.
func (s *Store) finished(d day, by time.Time) bool {
	return !d.End.Start().After(by) && d.touched <= s.db.Now().Add(-quietPeriod).UnixMicro()
}

func (s *Store) merge(ctx context.Context, d block.Day, finished bool) error {
	for {
		labels, err := readLabels(ctx, s.db.Reader, nil, ofDay(d.ID))
		if labels = compact.NextMerge(labels, finished); err != nil || labels == nil {
			return err
		}
		if err := s.rewrite(ctx, d, labels, nil, nil); err != nil {
			return err
		}
	}
}

// rollUp sums a day. With final it retires the day, and deletes its blocks.
func (s *Store) rollUp(ctx context.Context, d day, final bool) error {
	// Each transaction moves the version on from the one before, so any other change to the day ends the work.
	advance := func(state dayState, body sqldb.TxFunc) error {
		err := s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
			touched := tx.Now().UnixMicro()
			if state != open {
				touched = 0
			}
			err := tx.ExecExpecting(ctx, 1, "UPDATE visit_days SET state = ?, version = version + 1, touched_at = ? WHERE id = ? AND version = ?", int64(state), touched, d.ID, d.version)
			if err != nil {
				return err
			}
			return body(ctx, tx)
		})
		d.version++
		return err
	}
	write := func(body sqldb.TxFunc) error { return advance(open, body) }
	if err := s.dropRollups(ctx, d.Day, write); err != nil {
		return err
	}
	labels, err := readLabels(ctx, s.db.Reader, nil, ofDay(d.ID))
	if err != nil {
		return err
	}
	k, state, touched := cached, summed, s.db.Now()
	if final {
		k = kept
	}
	sum := compact.Day{Day: d.Day, Limits: s.RollupLimits, Labels: labels, Final: final, Task: yield.From(ctx)}
	sum.Read = func(labels []block.Label, visit func(*block.Reader)) (err error) {
		for part := range slices.Chunk(labels, blocksPerQuery) {
			if err == nil && s.db.Now().Sub(touched) > quietPeriod/4 {
				touched, err = s.db.Now(), write(func(context.Context, *sqldb.Tx) error { return nil })
			}
			if err == nil {
				err = readBlocks(ctx, s.db.Reader, part, false, visit)
			}
		}
		return err
	}
	sum.Save = func(rollups []*rollup.Rollup, page *rollup.Page) error {
		return write(func(ctx context.Context, tx *sqldb.Tx) error { return saveSums(ctx, tx, d.ID, k, rollups, page) })
	}
	switch everyLink, err := sum.RollUp(); {
	case err != nil:
		return err
	case final:
		return s.retire(ctx, d)
	case everyLink:
		state = fullySummed
	}
	return advance(state, func(context.Context, *sqldb.Tx) error { return nil })
}

func saveSums(ctx context.Context, tx *sqldb.Tx, dayID int64, k kind, rollups []*rollup.Rollup, page *rollup.Page) error {
	rows := make([]*storedRollup, len(rollups))
	for i, r := range rollups {
		rows[i] = stored(r, k, dayID)
	}
	err := saveRollups(ctx, tx, rows)
	if page != nil && err == nil {
		_, err = tx.Exec(ctx, "INSERT INTO link_pages (day_id, first_link, last_link, days, quarters) VALUES (?, ?, ?, ?, ?)",
			dayID, int64(page.FirstLink), int64(page.LastLink), page.Days, page.Quarters)
	}
	return err
}

// dropRollups deletes a day's roll-ups and pages, in transactions that write runs. It runs at least one.
func (s *Store) dropRollups(ctx context.Context, d block.Day, write func(sqldb.TxFunc) error) error {
	err := write(func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Exec(ctx, "DELETE FROM link_pages WHERE day_id = ?", d.ID)
		return err
	})
	for err == nil {
		var keys [][]sqldb.Value
		keys, err = sqldb.Collect(ctx, s.db.Reader, func(rows *sql.Rows) ([]sqldb.Value, error) {
			k := rollupKey{dayID: d.ID}
			err := rows.Scan(&k.subject, &k.kind, &k.start)
			return k.values(), err
		}, "SELECT link_id, kind, start_quarter FROM visit_rollups WHERE kind IN (?) AND start_quarter >= ? AND start_quarter < ? AND day_id = ? LIMIT ?",
			sqldb.Int64s([]kind{runningSums, runningByLink, cached, cachedQuarter, kept, keptQuarter}), int64(d.Start), int64(d.End), d.ID, sqldb.MaxInList)
		if err != nil || len(keys) == 0 {
			break
		}
		err = write(func(ctx context.Context, tx *sqldb.Tx) error { return tx.DeleteRows(ctx, rollupsTable(), keys...) })
	}
	return err
}
