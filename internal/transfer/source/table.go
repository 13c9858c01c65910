package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"pith/internal/fault"
	"pith/internal/transfer/cell"
	"pith/internal/transfer/table"
)

func firstRows(rows table.Rows) (first []table.Row, err error) {
	for len(first) < headRows {
		r, err := rows.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		first = append(first, r)
	}
	return first, nil
}

// readDelimited takes the separator under which the most columns are known.
func (f *File) readDelimited(ctx context.Context, text io.Reader, head string) error {
	separators := []string{"", ",", ";", "\t", "|"}
	if rest, ok := strings.CutPrefix(strings.ToLower(strings.TrimLeft(head[:min(len(head), 8)], `"`)), "sep="); ok && rest != "" {
		separators = []string{rest[:1]}
	}
	var best *header
	var separator string
	var widest []table.Row
	for _, s := range separators {
		rows, _ := firstRows(table.NewDelimited(strings.NewReader(head), s)) // reading a string cannot fail
		if h := f.findHeader(rows); h != nil && (best == nil || cmp.Or(len(h.columns)-len(best.columns), len(h.names)-len(best.names)) > 0) {
			best, separator = h, s
		}
		if rows = withText(rows); widest == nil || splitRows(rows) > splitRows(widest) {
			widest = rows
		}
	}
	if best == nil {
		if err := f.whyNoList(widest); err != nil {
			return err
		}
		return f.readList(text)
	}
	f.Format = "CSV"
	if separator == "\t" {
		f.Format = "TSV"
	}
	return f.readTable(ctx, table.NewDelimited(text, separator), best)
}

func withText(rows []table.Row) []table.Row {
	return slices.DeleteFunc(rows, func(r table.Row) bool { return isNothing(r.Cells) || strings.HasPrefix(r.Cells[0], "#") })
}

func count(rows []table.Row, holds func(cells []string) bool) (n int) {
	for _, r := range rows {
		if holds(r.Cells) {
			n++
		}
	}
	return n
}

func splitRows(rows []table.Row) int {
	return count(rows, func(cells []string) bool { return !isNothing(cells[1:]) })
}

// whyNoList returns nil if the first rows of a table with no known header are a plain list of URLs.
func (f *File) whyNoList(rows []table.Row) error {
	urls := count(rows, func(cells []string) bool { return isURLLike(cells[0]) })
	firstData := slices.IndexFunc(rows, func(r table.Row) bool { return slices.ContainsFunc(r.Cells, isURLLike) })
	switch {
	case len(rows) == 0:
		return fault.Bad("", "the file has no rows that can be read")
	case f.format == "" && len(f.mapped) == 0 && 2*urls >= len(rows) && 2*splitRows(rows) <= len(rows):
		return nil
	case firstData == 0:
		return fault.Bad("map", "line %d starts a table with no header, or is one URL with a separator in it; pass the numbers of the columns, such as --map url=1 --map key=2, or else --format list", rows[0].Line)
	}
	names := rows[max(firstData-1, 0)]
	return fault.Bad("map", "no column is known to hold the destinations; line %d has %s; pass --map url=COLUMN, and --map key=COLUMN to keep the keys", names.Line, listNames(names.Cells))
}

func (f *File) readTable(ctx context.Context, rows table.Rows, h *header) error {
	if f.describe(h); h.doubt != nil {
		return h.doubt
	}
	full := 0 // rows in a row that had every cell
	for {
		r, err := rows.Next()
		switch err = cmp.Or(err, ctx.Err()); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case r.Line <= h.line, r.Fault == nil && isNothing(r.Cells):
			continue
		}
		if again, err := f.isHeader(r, h); err != nil {
			return err
		} else if again {
			continue
		}
		link := row{line: r.Line}
		switch {
		case r.Fault != nil:
			link.fault = "the row " + r.Fault.Error()
		case h.line > 0 && len(r.Cells) > len(h.names) && !isNothing(r.Cells[len(h.names):]):
			link.fault = fmt.Sprintf("the row has %d cells and the header %d; put quotes around any cell that holds the separator", len(r.Cells), len(h.names))
		case r.Unended && len(r.Cells) < len(h.names) && full > 0 && full == f.Rows:
			link.fault = "the file ends in the middle of the row"
		}
		if len(r.Cells) >= len(h.names) {
			full++
		}
		for field, i := range h.columns {
			if link.set(field, ""); i < len(r.Cells) {
				link.set(field, f.guard.remove(r.Cells[i]))
			}
		}
		if err := f.add(&link); err != nil {
			return err
		}
	}
}

func (f *File) describe(h *header) {
	if f.guard = h.guard(); f.guard == pithGuard {
		f.Format = "Pith " + f.Format
	}
	for i, name := range h.names[:min(len(h.names), maxColumns)] {
		c := Column{Number: i + 1, Name: columnName(cell.Trim(name), i)}
		for field, at := range h.columns {
			if at == i {
				c.Field, f.columns[field].name = field.String(), c.Name
			}
		}
		if c.Field != "" || cell.Trim(name) != "" {
			f.Columns = append(f.Columns, c)
		}
	}
}

func excerpt(text string) string { return fmt.Sprintf("%.80s", text) }

func (f *File) readList(text io.Reader) error {
	f.Format = "list of URLs"
	for lines := table.NewLines(text); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		url, link := cell.Trim(line.Text), row{line: line.Number}
		if len(url) > 2 && url[0] == '"' && url[len(url)-1] == '"' { // as a spreadsheet saves one with a comma
			url = url[1 : len(url)-1]
		}
		switch link.set(fieldURL, url); {
		case line.Long:
			link.fault = "the line " + table.ErrLong.Error()
		case isNothing([]string{url}), url[0] == '#':
			continue
		case strings.ContainsAny(url, " \t"):
			link.fault = "the line holds more than one URL would; write a space in a URL as %20"
		}
		if err := f.add(&link); err != nil {
			return err
		}
	}
}
