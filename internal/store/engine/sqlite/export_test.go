package sqlite

import (
	"context"

	"pith/internal/store/sqldb"
)

// RemovePurgedStep takes one step towards an index without the purged links.
func RemovePurgedStep(ctx context.Context, db *sqldb.DB) (more bool, err error) {
	err = db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) (err error) {
		more, err = removePurgedStep(ctx, tx)
		return err
	})
	return more, err
}
