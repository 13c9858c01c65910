package clickstore

import (
	"context"
	"errors"
	"time"

	"pith/internal/analytics/block"
	"pith/internal/analytics/rollup"
	"pith/internal/store/sqldb"
)

const (
	// expirySlack is how long past the retention a visit may stay, so that a block is not rewritten at each run.
	expirySlack = 90 * time.Second
	// blocksPerDelete is how many blocks of a retired day one transaction deletes.
	blocksPerDelete = 16
)

// DeleteVisits removes the visits before a time. A day that is wholly past becomes counts. In the day that
// holds the time, the visits expire, which keeps its visitors exact until then.
func (s *Store) DeleteVisits(ctx context.Context, before time.Time) error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	days, err := liveDays(ctx, s.db.Reader, rollup.Earliest, rollup.QuarterOf(before)+1)
	if err != nil {
		return s.db.Failure(err)
	}
	return s.eachDay(days, func(d day) error {
		if s.finished(d, before) {
			return s.rollUp(ctx, d, true)
		}
		return s.expire(ctx, d.Day, before)
	})
}

func (s *Store) expire(ctx context.Context, d block.Day, before time.Time) error {
	where := ofDay(d.ID)
	where.Add("(listed_from < ? OR listed_from < ? AND last_at < ?)", before.Add(-expirySlack).UnixMicro(), before.UnixMicro(), before.UnixMicro())
	labels, err := readLabels(ctx, s.db.Reader, nil, where)
	for i := 0; i < len(labels) && err == nil; i++ {
		err = s.rewrite(ctx, d, labels[i:i+1], func(t *block.Table) bool {
			t.Expire(before.UnixMicro())
			return true
		}, nil)
	}
	return err
}

// retire makes a day's kept roll-ups count in place of its blocks.
func (s *Store) retire(ctx context.Context, d day) error {
	err := s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		if err := LockVisits(ctx, tx); err != nil { // or a fold could add to the day that it has just found
			return err
		}
		return tx.ExecExpecting(ctx, 1, "UPDATE visit_days SET state = ?, version = version + 1 WHERE id = ? AND version = ?", int64(retired), d.ID, d.version)
	})
	if err != nil {
		return err
	}
	return s.deleteDay(ctx, d.ID)
}

// deleteDay deletes a retired day's blocks, and then its row.
func (s *Store) deleteDay(ctx context.Context, id int64) error {
	for more := true; more; {
		err := s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
			labels, err := readLabels(ctx, tx.Session, nil, ofDay(id))
			if more = len(labels) > 0; err != nil || more {
				return errors.Join(err, deleteBlocks(ctx, tx, labels[:min(len(labels), blocksPerDelete)]))
			}
			_, err = tx.Exec(ctx, "DELETE FROM visit_days WHERE id = ?", id)
			return err
		})
		if err != nil && !moved(err) {
			return err
		}
	}
	return nil
}
