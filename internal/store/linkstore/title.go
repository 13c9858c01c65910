package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/link"
)

// titleRetention bounds the queue, if links come faster than pages or no node fetches them.
const titleRetention = 7 * 24 * time.Hour

func titlesTable() table { return table{"title_queue", "link_id", "link_id, due_at, tries"} }

// WantTitles says whether every process is to queue the links that lack a title.
func (s *Store) WantTitles(ctx context.Context, wanted bool) error {
	return s.correctLanes(ctx, titlesFollow, func(context.Context, session) (bool, error) { return wanted, nil })
}

func (tx *transaction) queueTitles(ctx context.Context, changes []linkChange) error {
	var rows [][]value
	for _, c := range changes {
		if c.now.NeedsTitleAfter(c.old) {
			rows = append(rows, []value{int64(c.now.ID), micros(tx.store.now()), 0})
		}
	}
	_, err := tx.insert(ctx, titlesTable(), tx.upsert(titlesTable(), "due_at = {new.due_at}, tries = 0"), rows...)
	return err
}

// TakeTitleJobs returns some that are due, which no other process gets before until.
func (s *Store) TakeTitleJobs(ctx context.Context, limit int, until time.Time) (taken []link.TitleJob, err error) {
	due, err := collect(ctx, s.reader, func(rows *sql.Rows) (j link.TitleJob, err error) {
		err = rows.Scan(&j.Link, &j.Tries)
		return j, err
	}, "SELECT link_id, tries FROM title_queue WHERE due_at <= ? ORDER BY due_at DESC LIMIT ?", s.now().UnixMicro(), limit)
	if len(due) == 0 {
		return nil, s.dialect.failure(err)
	}
	err = s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
		taken = nil
		for _, j := range due {
			n, err := tx.exec(ctx, "UPDATE title_queue SET due_at = ?, tries = tries + 1 WHERE link_id = ? AND due_at <= ?", micros(until), int64(j.Link), micros(s.now()))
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

// EndTitleJob removes a job, unless a new destination has started it afresh.
func (s *Store) EndTitleJob(ctx context.Context, j link.TitleJob) error {
	return s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
		_, err := tx.exec(ctx, "DELETE FROM title_queue WHERE link_id = ? AND tries = ?", int64(j.Link), j.Tries)
		return err
	})
}
