package sqldb

import (
	"context"
	"slices"
	"strings"
)

// statementBytes keeps an INSERT, escaped, well within MariaDB's default packet of 16 MiB.
const statementBytes = 2 << 20

// Table describes a table for Insert and Update. Key and Columns are column names joined by ", ".
type Table struct {
	Name, Key, Columns string
}

// Insert writes rows in order, and returns how many the database counted. ending is "", or comes from
// Dialect.IgnoreConflicts or Dialect.Upsert.
func (s Session) Insert(ctx context.Context, t Table, ending string, rows ...[]Value) (inserted int64, err error) {
	query, size := "", 0
	for len(rows) > 0 {
		part := rows[:s.rowsThatFit(rows)]
		rows = rows[len(part):]
		if len(part) != size {
			row := "(" + placeholders(len(part[0])) + ")"
			size = len(part)
			query = "INSERT INTO " + t.Name + " (" + t.Columns + ") VALUES " + strings.Repeat(row+", ", size-1) + row + ending
		}
		n, err := s.Exec(ctx, query, slices.Concat(part...)...)
		if err != nil {
			return 0, err
		}
		inserted += n
	}
	return inserted, nil
}

func (s Session) rowsThatFit(rows [][]Value) (n int) {
	most := s.RowsPerInsert()
	if most == 1 {
		return 1
	}
	for bytes := 0; n < min(len(rows), most) && bytes < statementBytes; n++ {
		for _, v := range rows[n] {
			switch v := v.(type) {
			case string:
				bytes += len(v)
			case []byte:
				bytes += len(v)
			}
		}
	}
	return n
}

// Update rewrites the row with the same key. The key must be the table's first columns.
func (s Session) Update(ctx context.Context, t Table, row []Value) error {
	n := strings.Count(t.Key, ",") + 1
	set := strings.ReplaceAll(strings.TrimPrefix(t.Columns, t.Key+", "), ",", " = ?,") + " = ?"
	where := strings.ReplaceAll(t.Key, ",", " = ? AND") + " = ?"
	_, err := s.Exec(ctx, "UPDATE "+t.Name+" SET "+set+" WHERE "+where, slices.Concat(row[n:], row[:n])...)
	return err
}
