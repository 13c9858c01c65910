package sqlstore

import (
	"context"
	"time"

	"pith/internal/analytics/click"
)

// VisitorSecret returns the day's secret, storing proposal first if it has none.
func (s *Store) VisitorSecret(ctx context.Context, day time.Time, proposal click.Secret) (secret click.Secret, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *transaction) error {
		t := table{"visitor_secrets", "valid_on", "valid_on, secret"}
		if _, err := tx.insert(ctx, t, tx.ignoreConflicts(t), []value{micros(day), proposal[:]}); err != nil {
			return err
		}
		stored, err := first(ctx, tx.session, scalar[[]byte], "SELECT secret FROM visitor_secrets WHERE valid_on = ?", micros(day))
		if copy(secret[:], stored) != len(secret) {
			secret = proposal // a node whose clock is ahead has just destroyed it
		}
		return err
	})
	return secret, err
}

// DestroyVisitorSecrets removes the secrets of the days before one.
func (s *Store) DestroyVisitorSecrets(ctx context.Context, before time.Time) error {
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		_, err := tx.exec(ctx, "DELETE FROM visitor_secrets WHERE valid_on < ?", micros(before))
		return err
	})
}
