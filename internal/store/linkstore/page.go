package sqlstore

import (
	"context"
	"database/sql"
	"errors"

	"pith/internal/link"
)

// errEnoughRows is how a scan function tells session.each to stop early.
var errEnoughRows = errors.New("no further rows are wanted")

// collectPage is collect for a page that is bounded in bytes. It stops one row after the rows reach
// link.MaxPageBytes, and that row tells the caller that there are more.
func collectPage[T link.Sized](ctx context.Context, s session, scan func(*sql.Rows) (T, error), query string, args ...value) ([]T, error) {
	var page []T
	size := 0
	err := s.each(ctx, func(rows *sql.Rows) error {
		item, err := scan(rows)
		if err != nil {
			return err
		}
		if page = append(page, item); size >= link.MaxPageBytes {
			return errEnoughRows
		}
		size += item.Size()
		return nil
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return page, nil
}
