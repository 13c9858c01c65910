package sqlstore

import (
	"bytes"
	"context"
)

// ReplaceInVisits replaces bytes in the stored visits and roll-ups, and returns how many rows had them.
func (s *Store) ReplaceInVisits(ctx context.Context, old, replacement string) (rows int, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *transaction) error {
		for table, column := range map[string]string{"visit_packs": "data", "day_rollups": "detail", "quarter_rollups": "detail"} {
			blobs, err := collect(ctx, tx.session, scalar[[]byte], "SELECT "+column+" FROM "+table)
			for _, blob := range blobs {
				if err == nil && bytes.Contains(blob, []byte(old)) {
					rows++
					_, err = tx.exec(ctx, "UPDATE "+table+" SET "+column+" = ? WHERE "+column+" = ?", bytes.ReplaceAll(blob, []byte(old), []byte(replacement)), blob)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return rows, err
}
