package linkstore

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/link"
	"pith/internal/store/changefeed"
	"pith/internal/store/sqldb"
)

// titleRetention bounds the queue if links are made faster than titles are fetched, or no node fetches
// titles.
const titleRetention = 7 * 24 * time.Hour

func titlesTable() sqldb.Table {
	return sqldb.Table{Name: "title_queue", Key: "link_id", Columns: "link_id, due_at, tries"}
}

// WantTitles sets, for every process, whether links without a title are queued to have one fetched.
func (s *Store) WantTitles(ctx context.Context, wanted bool) error {
	return changefeed.SyncSubscriber(ctx, s.db, changefeed.Titles, func(context.Context, sqldb.Session) (bool, error) { return wanted, nil })
}

func queueTitles(ctx context.Context, tx *sqldb.Tx, changes []linkChange) error {
	var rows [][]sqldb.Value
	for _, c := range changes {
		if c.now.NeedsTitleAfter(c.old) {
			rows = append(rows, []sqldb.Value{int64(c.now.ID), sqldb.Micros(tx.Now()), 0})
		}
	}
	_, err := tx.Insert(ctx, titlesTable(), tx.Upsert(titlesTable(), "due_at = {new.due_at}, tries = 0"), rows...)
	return err
}

// TakeTitleJobs leases up to limit jobs that are due. No other process gets them before until.
func (s *Store) TakeTitleJobs(ctx context.Context, limit int, until time.Time) (taken []link.TitleJob, err error) {
	due, err := sqldb.Collect(ctx, s.db.Reader, func(rows *sql.Rows) (j link.TitleJob, err error) {
		err = rows.Scan(&j.Link, &j.Tries)
		return j, err
	}, "SELECT link_id, tries FROM title_queue WHERE due_at <= ? ORDER BY due_at DESC LIMIT ?", s.db.Now().UnixMicro(), limit)
	if len(due) == 0 {
		return nil, s.db.Failure(err)
	}
	err = s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		taken = nil
		for _, j := range due {
			n, err := tx.Exec(ctx, "UPDATE title_queue SET due_at = ?, tries = tries + 1 WHERE link_id = ? AND due_at <= ?", sqldb.Micros(until), int64(j.Link), sqldb.Micros(s.db.Now()))
			if err != nil {
				return err
			}
			if n == 1 {
				taken = append(taken, link.TitleJob{Link: j.Link, Tries: j.Tries + 1})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return taken, nil
}

// EndTitleJob removes a job, unless an edit of the link's destination has reset it meanwhile.
func (s *Store) EndTitleJob(ctx context.Context, j link.TitleJob) error {
	return s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Exec(ctx, "DELETE FROM title_queue WHERE link_id = ? AND tries = ?", int64(j.Link), j.Tries)
		return err
	})
}
