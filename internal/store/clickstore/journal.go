package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"sync"

	"pith/internal/analytics/click"
)

func journalTable() table {
	return table{"click_journal", "writer, seq", "writer, seq, part, clicks, data"}
}

func journalRow(b click.Batch) []value {
	return []value{b.Writer, b.Seq, int64(b.Part), b.Clicks, b.Data}
}

// AppendClicks stores one writer's batches, except those that it has had before.
func (s *Store) AppendClicks(ctx context.Context, batches []click.Batch) error {
	last := batches[len(batches)-1]
	s.waiting.Add(1)
	begun := sync.OnceFunc(func() { s.waiting.Add(-1) })
	defer begun()
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		begun()
		// The upsert locks the writer's row, so an earlier try that is still committing ends first.
		writers := table{"click_writers", "writer", "writer, high, seen_at"}
		if _, err := tx.insert(ctx, writers, tx.upsert(writers, "seen_at = {new.seen_at}"), []value{last.Writer, 0, micros(s.now())}); err != nil {
			return err
		}
		high, err := first(ctx, tx.session, scalar[int64], "SELECT high FROM click_writers WHERE writer = ?", last.Writer)
		if err != nil || high >= last.Seq {
			return err
		}
		var rows [][]value
		for _, b := range batches {
			if b.Seq > high {
				rows = append(rows, journalRow(b))
			}
		}
		if _, err := tx.insert(ctx, journalTable(), "", rows...); err != nil {
			return err
		}
		_, err = tx.exec(ctx, "UPDATE click_writers SET high = ? WHERE writer = ?", last.Seq, last.Writer)
		return err
	})
}

// JournalLabels returns the batches that have not been folded, without their data.
func (s *Store) JournalLabels(ctx context.Context, limit int) ([]click.Label, error) {
	labels, err := s.reader.journalLabels(ctx, nil, limit)
	return labels, s.dialect.failure(err)
}

func (s session) journalLabels(ctx context.Context, after *click.Label, limit int) ([]click.Label, error) {
	var where conditions
	if after != nil {
		later, args := s.beyond("writer", "seq", ">", after.Writer, after.Seq)
		where.add(later, args...)
	}
	return collect(ctx, s, func(rows *sql.Rows) (l click.Label, err error) {
		err = rows.Scan(&l.Writer, &l.Seq, &l.Part, &l.Clicks)
		return l, err
	}, "SELECT writer, seq, part, clicks FROM click_journal"+where.sql()+" ORDER BY writer, seq LIMIT ?", append(where.args, limit)...)
}

// JournalBatches returns, in the same order, those of the batches that are still there.
func (s *Store) JournalBatches(ctx context.Context, labels []click.Label) ([]click.Batch, error) {
	batches, err := s.reader.journalBatches(ctx, labels)
	return batches, s.dialect.failure(err)
}

func (s session) journalBatches(ctx context.Context, labels []click.Label) (batches []click.Batch, _ error) {
	found := map[click.BatchID][]byte{}
	for writer, list := range byWriter(labels) {
		err := s.eachIn(ctx, func(rows *sql.Rows) error {
			id, data := click.BatchID{Writer: writer}, []byte(nil)
			err := rows.Scan(&id.Seq, &data)
			found[id] = data
			return err
		}, "SELECT seq, data FROM click_journal WHERE "+s.byBothKeys("seq", "writer"), list, writer)
		if err != nil {
			return nil, err
		}
	}
	for _, l := range labels {
		if data, ok := found[l.BatchID]; ok {
			batches = append(batches, click.Batch{Label: l, Data: data})
		}
	}
	return batches, nil
}

// byWriter returns the numbers of each writer's batches.
func byWriter(labels []click.Label) map[int64][]value {
	lists := map[int64][]value{}
	for _, l := range labels {
		lists[l.Writer] = append(lists[l.Writer], l.Seq)
	}
	return lists
}

// removeBatches fails unless they are all there.
func (tx *transaction) removeBatches(ctx context.Context, labels []click.Label) error {
	for writer, list := range byWriter(labels) {
		for part := range slices.Chunk(list, maxInList) {
			n, err := tx.exec(ctx, withList("DELETE FROM click_journal WHERE "+tx.byBothKeys("seq", "writer"), len(part)), append(part, writer)...)
			if err != nil {
				return err
			}
			if n != int64(len(part)) {
				return errFoldedElsewhere
			}
		}
	}
	return nil
}

// ClickBacklog returns the number of clicks in the journal, which reports do not show yet.
func (s *Store) ClickBacklog(ctx context.Context) (int64, error) {
	n, err := first(ctx, s.reader, scalar[int64], "SELECT COALESCE(SUM(clicks), 0) FROM click_journal")
	return n, s.dialect.failure(err)
}
