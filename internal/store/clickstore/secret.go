package clickstore

import (
	"context"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/store/sqldb"
)

// VisitorSecret returns the day's secret, storing proposal first if it has none.
func (s *Store) VisitorSecret(ctx context.Context, day time.Time, proposal click.Secret) (secret click.Secret, err error) {
	err = s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		t := sqldb.Table{Name: "visitor_secrets", Key: "valid_on", Columns: "valid_on, secret"}
		if _, err := tx.Insert(ctx, t, tx.IgnoreConflicts(t), []sqldb.Value{sqldb.Micros(day), proposal[:]}); err != nil {
			return err
		}
		stored, err := sqldb.First(ctx, tx.Session, sqldb.Scalar[[]byte], "SELECT secret FROM visitor_secrets WHERE valid_on = ?", sqldb.Micros(day))
		if copy(secret[:], stored) != len(secret) {
			secret = proposal // a node whose clock is ahead has just deleted the day's secret
		}
		return err
	})
	return secret, err
}

// DestroyVisitorSecrets removes the secrets of all days earlier than before.
func (s *Store) DestroyVisitorSecrets(ctx context.Context, before time.Time) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Exec(ctx, "DELETE FROM visitor_secrets WHERE valid_on < ?", sqldb.Micros(before))
		return err
	})
}
