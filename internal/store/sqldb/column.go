package sqldb

import (
	"database/sql"
	"strings"
	"time"
)

// NullIfEmpty stores empty text as NULL.
func NullIfEmpty(text string) sql.NullString { return sql.NullString{String: text, Valid: text != ""} }

// Lines reads a list that was stored joined by line feeds.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// Micros stores a time, and the zero time as NULL.
func Micros(t time.Time) Value {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}

// ScanTime returns a destination for a time that Micros stored.
func ScanTime(into *time.Time) sql.Scanner { return timeColumn{into} }

type timeColumn struct{ into *time.Time }

func (c timeColumn) Scan(src Value) error {
	var n sql.NullInt64
	if err := n.Scan(src); err != nil {
		return err
	}
	if *c.into = (time.Time{}); n.Valid {
		*c.into = time.UnixMicro(n.Int64).UTC()
	}
	return nil
}

// ScanBytes scans a row of one binary column, as a value for a List.
func ScanBytes(rows *sql.Rows) (Value, error) { return Scalar[[]byte](rows) }
