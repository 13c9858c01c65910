package formstore

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/account/once"
	"pith/internal/store/sqldb"
)

// ClaimSubmission implements once.Store.
func (s *Store) ClaimSubmission(ctx context.Context, id once.ID, holder int64, sender string, keep int) (record once.Record, err error) {
	if record, err = s.Submission(ctx, id); record.Done || record.Repeated || err != nil {
		return record, err
	}
	err = s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		now, t := s.db.Now(), sqldb.Table{Name: "submissions", Key: "hash", Columns: "hash, holder, sender, repeated, done, changed_at, expires_at, answer"}
		_, err := tx.Exec(ctx, "DELETE FROM submissions WHERE hash = ? AND expires_at < ?", id[:], sqldb.Micros(now))
		if err == nil {
			_, err = tx.Insert(ctx, t, tx.IgnoreConflicts(t), []sqldb.Value{id[:], holder, sender, false, false, sqldb.Micros(now), sqldb.Micros(now.Add(once.RecordLife)), []byte{}})
		}
		if err == nil {
			record, err = submission(ctx, tx.Session, id, now)
		}
		if err != nil {
			return err
		}
		if record.Holder != holder {
			_, err = tx.Exec(ctx, "UPDATE submissions SET repeated = ? WHERE hash = ?", true, id[:])
			return err
		}
		oldest, err := sqldb.Collect(ctx, tx.Session, sqldb.ScanBytes,
			"SELECT hash FROM submissions WHERE sender = ? AND hash <> ? ORDER BY changed_at DESC LIMIT ? OFFSET ?", sender, id[:], sqldb.MaxInList, keep-1)
		if err != nil {
			return err
		}
		_, err = tx.ExecIn(ctx, "DELETE FROM submissions WHERE hash IN (?)", oldest)
		return err
	})
	return record, err
}

// Submission implements once.Store.
func (s *Store) Submission(ctx context.Context, id once.ID) (once.Record, error) {
	record, err := submission(ctx, s.db.Reader, id, s.db.Now())
	return record, s.db.Failure(err)
}

func submission(ctx context.Context, s sqldb.Session, id once.ID, now time.Time) (once.Record, error) {
	return sqldb.First(ctx, s, func(rows *sql.Rows) (r once.Record, err error) {
		var changed time.Time
		if err = rows.Scan(&r.Holder, &r.Repeated, &r.Done, &r.Answer, sqldb.ScanTime(&changed)); now.Sub(changed) > once.AnswerLife {
			r.Answer = nil
		}
		return r, err
	}, "SELECT holder, repeated, done, answer, changed_at FROM submissions WHERE hash = ? AND expires_at >= ?", id[:], sqldb.Micros(now))
}

// FinishSubmission implements once.Store.
func (s *Store) FinishSubmission(ctx context.Context, id once.ID, answer []byte, life time.Duration) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		now := s.db.Now()
		_, err := tx.Exec(ctx, "UPDATE submissions SET done = ?, answer = ?, changed_at = ?, expires_at = ? WHERE hash = ?",
			true, answer, sqldb.Micros(now), sqldb.Micros(now.Add(life)), id[:])
		return err
	})
}

// DropSubmission implements once.Store.
func (s *Store) DropSubmission(ctx context.Context, id once.ID) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Exec(ctx, "DELETE FROM submissions WHERE hash = ?", id[:])
		return err
	})
}

// DeleteExpired removes the records that have expired, and the answers that are too old to give again.
func (s *Store) DeleteExpired(ctx context.Context, now time.Time) error {
	if err := sqldb.DeleteBefore[[]byte](ctx, s.db, "submissions", "hash", "expires_at", now); err != nil {
		return err
	}
	for {
		stale, err := sqldb.Collect(ctx, s.db.Reader, sqldb.ScanBytes,
			"SELECT hash FROM submissions WHERE changed_at < ? AND LENGTH(answer) > 0 LIMIT ?", sqldb.Micros(now.Add(-once.AnswerLife)), sqldb.MaxInList)
		if err != nil || len(stale) == 0 {
			return err
		}
		err = s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
			_, err := tx.Exec(ctx, "UPDATE submissions SET answer = ? WHERE hash IN (?)", []byte{}, sqldb.List(stale))
			return err
		})
		if err != nil {
			return err
		}
	}
}
