package archivestore

import (
	"context"

	"pith/internal/store/sqldb"
)

// tableRows collects the rows to insert into one table.
type tableRows struct {
	sqldb.Table
	rows [][]sqldb.Value
}

func (r *tableRows) add(row ...sqldb.Value) { r.rows = append(r.rows, row) }

func insertAll(ctx context.Context, tx *sqldb.Tx, all ...tableRows) error {
	for _, r := range all {
		if _, err := tx.Insert(ctx, r.Table, "", r.rows...); err != nil {
			return err
		}
	}
	return nil
}

// insertMissing is insertAll that skips the rows whose key is taken.
func insertMissing(ctx context.Context, tx *sqldb.Tx, all ...tableRows) error {
	for _, r := range all {
		if _, err := tx.Insert(ctx, r.Table, tx.IgnoreConflicts(r.Table), r.rows...); err != nil {
			return err
		}
	}
	return nil
}
