package sqldb

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// MaxDeleteRows bounds the rows that one background transaction deletes, so that other writers do not wait long.
const MaxDeleteRows = 2000

// DeleteBefore is DeleteWhere for the rows whose time in column is earlier than before.
func DeleteBefore[K any](ctx context.Context, db *DB, table, key, column string, before time.Time) error {
	return DeleteWhere[K](ctx, db, table, key, column+" < ?", before.UnixMicro())
}

// DeleteWhere removes the rows that meet a condition, in background transactions. Each transaction takes
// up to MaxInList values of the column key, whose type is K.
func DeleteWhere[K any](ctx context.Context, db *DB, table, key, condition string, args ...Value) error {
	for {
		keys, err := Collect(ctx, db.Reader, func(rows *sql.Rows) (Value, error) { return Scalar[K](rows) },
			"SELECT "+key+" FROM "+table+" WHERE "+condition+" LIMIT ?", slices.Concat(args, []Value{MaxInList})...)
		if err != nil || len(keys) == 0 {
			return err
		}
		err = db.WriteInBackground(ctx, func(ctx context.Context, tx *Tx) error {
			_, err := tx.Exec(ctx, "DELETE FROM "+table+" WHERE "+key+" IN (?) AND "+condition, append([]Value{List(keys)}, args...)...)
			return err
		})
		if err != nil {
			return err
		}
	}
}
