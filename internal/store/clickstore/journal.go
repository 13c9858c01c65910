package clickstore

import (
	"context"
	"database/sql"
	"slices"

	"pith/internal/analytics/click"
	"pith/internal/store/sqldb"
)

// batchesPerDelete keeps a statement short, since work can yield only between statements.
const batchesPerDelete = 16

// JournalTable holds the batches of clicks that have not been folded.
func JournalTable() sqldb.Table {
	return sqldb.Table{Name: "click_journal", Key: "writer, seq", Columns: "writer, seq, part, clicks, data"}
}

// JournalRow returns a batch's row of JournalTable.
func JournalRow(b click.Batch) []sqldb.Value {
	return []sqldb.Value{b.Writer, b.Seq, int64(b.Part), b.Clicks, b.Data}
}

// AppendClicks adds one writer's batches to the journal. It skips batches that an earlier try has stored.
func (s *Store) AppendClicks(ctx context.Context, batches []click.Batch) error {
	last := batches[len(batches)-1]
	return s.db.WriteUrgently(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		// The upsert locks the writer's row, so an earlier try that is still committing ends first.
		writers := sqldb.Table{Name: "click_writers", Key: "writer", Columns: "writer, high, seen_at"}
		if _, err := tx.Insert(ctx, writers, tx.Upsert(writers, "seen_at = {new.seen_at}"), []sqldb.Value{last.Writer, 0, sqldb.Micros(s.db.Now())}); err != nil {
			return err
		}
		high, err := sqldb.First(ctx, tx.Session, sqldb.Scalar[int64], "SELECT high FROM click_writers WHERE writer = ?", last.Writer)
		if err != nil || high >= last.Seq {
			return err
		}
		var rows [][]sqldb.Value
		for _, b := range batches {
			if b.Seq > high {
				rows = append(rows, JournalRow(b))
			}
		}
		if err := insertLarge(ctx, tx, JournalTable(), "", rows); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, "UPDATE click_writers SET high = ? WHERE writer = ?", last.Seq, last.Writer)
		return err
	})
}

// JournalLabels returns the batches that have not been folded, without their data.
func (s *Store) JournalLabels(ctx context.Context, limit int) ([]click.Label, error) {
	labels, err := JournalLabels(ctx, s.db.Reader, nil, limit)
	return labels, s.db.Failure(err)
}

// JournalLabels returns a page of the journal without its data, starting behind after if that is not nil.
func JournalLabels(ctx context.Context, s sqldb.Session, after *click.Label, limit int) ([]click.Label, error) {
	var where sqldb.Conditions
	if after != nil {
		later, args := s.ComparePair("writer", "seq", ">", after.Writer, after.Seq)
		where.Add(later, args...)
	}
	return sqldb.Collect(ctx, s, func(rows *sql.Rows) (l click.Label, err error) {
		err = rows.Scan(&l.Writer, &l.Seq, &l.Part, &l.Clicks)
		return l, err
	}, "SELECT writer, seq, part, clicks FROM click_journal"+where.SQL()+" ORDER BY writer, seq LIMIT ?", append(where.Args, limit)...)
}

// JournalBatches returns the labelled batches that are still in the journal, in the same order.
func (s *Store) JournalBatches(ctx context.Context, labels []click.Label) ([]click.Batch, error) {
	batches, err := JournalBatches(ctx, s.db.Reader, labels)
	return batches, s.db.Failure(err)
}

// JournalBatches is Store.JournalBatches on any session.
func JournalBatches(ctx context.Context, s sqldb.Session, labels []click.Label) (batches []click.Batch, _ error) {
	found := map[click.BatchID][]byte{}
	for writer, list := range byWriter(labels) {
		err := s.EachIn(ctx, func(rows *sql.Rows) error {
			id, data := click.BatchID{Writer: writer}, []byte(nil)
			err := rows.Scan(&id.Seq, &data)
			found[id] = data
			return err
		}, "SELECT seq, data FROM click_journal WHERE "+s.InListAndEqual("seq", "writer"), list, writer)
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

// byWriter returns the sequence numbers of each writer's batches.
func byWriter(labels []click.Label) map[int64][]sqldb.Value {
	lists := map[int64][]sqldb.Value{}
	for _, l := range labels {
		lists[l.Writer] = append(lists[l.Writer], l.Seq)
	}
	return lists
}

// removeBatches deletes batches from the journal, and fails if any has been deleted already.
func removeBatches(ctx context.Context, tx *sqldb.Tx, labels []click.Label) error {
	for writer, all := range byWriter(labels) {
		for list := range slices.Chunk(sqldb.List(all), batchesPerDelete) {
			err := tx.ExecExpecting(ctx, len(list), "DELETE FROM click_journal WHERE "+tx.InListAndEqual("seq", "writer"), list, writer)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// ClickBacklog returns the number of clicks in the journal, which reports do not show yet.
func (s *Store) ClickBacklog(ctx context.Context) (int64, error) {
	n, err := sqldb.First(ctx, s.db.Reader, sqldb.Scalar[int64], "SELECT COALESCE(SUM(clicks), 0) FROM click_journal")
	return n, s.db.Failure(err)
}
