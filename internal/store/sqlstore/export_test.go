package sqlstore

import (
	"context"
	"errors"
)

const SelectTarget = selectTarget

func (s *Store) AwaitsWriter() bool { return s.writers.Stats().WaitCount > 0 }
func (s *Store) QueuedInserts() int { return len(s.inserts) }

// RelistSpellings empties key_spellings, and runs its migration step twice.
func (s *Store) RelistSpellings(ctx context.Context) error {
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		_, err := tx.exec(ctx, "DELETE FROM key_spellings")
		return errors.Join(err, tx.listAllSpellings(ctx), tx.listAllSpellings(ctx))
	})
}

// SetAside is the last step of a restore but one.
var SetAside = setAside
