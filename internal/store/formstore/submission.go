package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/account/once"
)

// ClaimSubmission implements once.Store.
func (s *Store) ClaimSubmission(ctx context.Context, id once.ID, holder int64, sender string, keep int) (record once.Record, err error) {
	if record, err = s.Submission(ctx, id); record.Done || record.Repeated || err != nil {
		return record, err
	}
	err = s.write(ctx, func(ctx context.Context, tx *transaction) error {
		now, t := s.now(), table{"submissions", "hash", "hash, holder, sender, repeated, done, changed_at, expires_at, answer"}
		_, err := tx.exec(ctx, "DELETE FROM submissions WHERE hash = ? AND expires_at < ?", id[:], micros(now))
		if err == nil {
			_, err = tx.insert(ctx, t, tx.ignoreConflicts(t), []value{id[:], holder, sender, false, false, micros(now), micros(now.Add(once.RecordLife)), []byte{}})
		}
		if err == nil {
			record, err = tx.submission(ctx, id, now)
		}
		if err != nil {
			return err
		}
		if record.Holder != holder {
			_, err = tx.exec(ctx, "UPDATE submissions SET repeated = ? WHERE hash = ?", true, id[:])
			return err
		}
		oldest, err := collect(ctx, tx.session, anyHash,
			"SELECT hash FROM submissions WHERE sender = ? AND hash <> ? ORDER BY changed_at DESC LIMIT ? OFFSET ?", sender, id[:], maxInList, keep-1)
		if err != nil {
			return err
		}
		return tx.execIn(ctx, "DELETE FROM submissions WHERE hash IN {list}", oldest)
	})
	return record, err
}

func anyHash(rows *sql.Rows) (value, error) { return scalar[[]byte](rows) }

// Submission implements once.Store.
func (s *Store) Submission(ctx context.Context, id once.ID) (once.Record, error) {
	record, err := s.reader.submission(ctx, id, s.now())
	return record, s.dialect.failure(err)
}

func (s session) submission(ctx context.Context, id once.ID, now time.Time) (once.Record, error) {
	return first(ctx, s, func(rows *sql.Rows) (r once.Record, err error) {
		var changed time.Time
		if err = rows.Scan(&r.Holder, &r.Repeated, &r.Done, &r.Answer, timeColumn{&changed}); now.Sub(changed) > once.AnswerLife {
			r.Answer = nil
		}
		return r, err
	}, "SELECT holder, repeated, done, answer, changed_at FROM submissions WHERE hash = ? AND expires_at >= ?", id[:], micros(now))
}

// FinishSubmission implements once.Store.
func (s *Store) FinishSubmission(ctx context.Context, id once.ID, answer []byte, life time.Duration) error {
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		now := s.now()
		_, err := tx.exec(ctx, "UPDATE submissions SET done = ?, answer = ?, changed_at = ?, expires_at = ? WHERE hash = ?",
			true, answer, micros(now), micros(now.Add(life)), id[:])
		return err
	})
}

// DropSubmission implements once.Store.
func (s *Store) DropSubmission(ctx context.Context, id once.ID) error {
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		_, err := tx.exec(ctx, "DELETE FROM submissions WHERE hash = ?", id[:])
		return err
	})
}

// trimSubmissions removes the records that have expired, and the answers that are too old to give again.
func (s *Store) trimSubmissions(ctx context.Context, now time.Time) error {
	if err := deleteBefore[[]byte](ctx, s, "submissions", "hash", "expires_at", now); err != nil {
		return err
	}
	for {
		stale, err := collect(ctx, s.reader, anyHash,
			"SELECT hash FROM submissions WHERE changed_at < ? AND LENGTH(answer) > 0 LIMIT ?", micros(now.Add(-once.AnswerLife)), maxInList)
		if err != nil || len(stale) == 0 {
			return err
		}
		err = s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
			_, err := tx.exec(ctx, "UPDATE submissions SET answer = ? WHERE hash IN "+marks(len(stale)), append([]value{[]byte{}}, stale...)...)
			return err
		})
		if err != nil {
			return err
		}
	}
}
