package source

import (
	"slices"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/transfer/cell"
	"pith/internal/transfer/table"
)

// quoteCheck stops at a quoted cell that has taken in other rows, as happens to a table that was
// written without quoting when one title opens a quote and a later one ends in inches.
type quoteCheck struct {
	table.Rows
	header    *header
	separator string
}

func (q quoteCheck) Next() (table.Row, error) {
	r, err := q.Rows.Next()
	if err != nil || !slices.ContainsFunc(r.Cells, func(text string) bool { return strings.Contains(text, "\n") || strings.Contains(text, "\r") }) {
		return r, err
	}
	links, at := 0, q.header.columns[fieldURL]
	for line := range strings.FieldsFuncSeq(strings.Join(r.Cells, q.separator), func(c rune) bool { return c == '\r' || c == '\n' }) {
		cells := []string{line}
		if q.separator != "" {
			cells = strings.Split(line, q.separator)
		}
		// A row may leave out its last cells. A line of a note seldom has a tab, or a comma with no space after it.
		if at < len(cells) && isURLLike(cells[at]) && (len(cells) >= len(q.header.names) || len(cells) > 1 && (q.separator == "\t" || cells[1] == cell.Trim(cells[1]))) {
			links++
		}
	}
	if links > 1 {
		return r, fault.Bad("quotes", "line %d opens a quote that takes in the rows after it; pass --quotes none if quotes are ordinary characters in this file, or --quotes csv if the cell does span those lines", r.Line)
	}
	return r, nil
}
