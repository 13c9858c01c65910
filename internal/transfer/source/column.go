package source

import (
	"slices"
	"strconv"

	"pith/internal/base/fault"
	"pith/internal/transfer/cell"
)

// maxColumns bounds the columns that a Description lists.
const maxColumns = 200

// Column is a column of a table, or a field of the records in JSON or YAML.
type Column struct {
	// Number counts a table's columns from 1. It is 0 in JSON and YAML.
	Number int
	// Name is the column's header, or its number if it has no header.
	Name string
	// First is the start of the column's first non-empty value. It is empty for a password column.
	First string
	// Field is what the column is read as: one of Fields, or "" if it is left out.
	Field string
}

// Ref returns the column's name or number, as Options.Map takes it.
func (c Column) Ref() string {
	if c.Number > 0 {
		return strconv.Itoa(c.Number)
	}
	return c.Name
}

// HoldsKeys reports whether the column is read as keys, short URLs or aliases.
func (c Column) HoldsKeys() bool {
	return slices.ContainsFunc(keyFields[:], func(f field) bool { return f.String() == c.Field })
}

// MapOf returns the Options.Map that reads each column as its Field, and no other column.
func MapOf(columns []Column) (entries []string) {
	for _, c := range columns {
		if c.Field != "" {
			entries = append(entries, c.Field+"="+c.Ref())
		}
	}
	for _, field := range Fields() {
		// Without such a column, omit "forward_query=": it would only turn off the forwarding that
		// a Shlink export implies.
		implied := field == fieldForwardQuery.String() && !slices.ContainsFunc(columns, func(c Column) bool {
			return new(settings).meaningOf(cell.Word(c.Name)).is(fieldForwardQuery)
		})
		if !implied && !slices.ContainsFunc(columns, func(c Column) bool { return c.Field == field }) {
			entries = append(entries, field+"=")
		}
	}
	return entries
}

// MappingError means that the file's columns are ambiguous, and the user must map them.
type MappingError struct {
	// Columns are the file's columns, with the fields identified so far.
	Columns []Column
	fault   *fault.Error
}

func (e *MappingError) Error() string { return e.fault.Error() }

// Unwrap returns a fault.Invalid in the field "map".
func (e *MappingError) Unwrap() error { return e.fault }

// withColumns turns a fault in the mapping into a MappingError.
func (f *File) withColumns(err error) error {
	if cause := fault.From(err); cause.Field == "map" && len(f.Columns) > 0 {
		return &MappingError{Columns: f.Columns, fault: cause}
	}
	return err
}
