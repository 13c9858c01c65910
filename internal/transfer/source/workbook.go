package source

import (
	"context"
	"slices"
	"strings"

	"pith/internal/fault"
	"pith/internal/transfer/table"
)

// readWorkbook reads the one sheet that holds links.
func (f *File) readWorkbook(ctx context.Context, book *table.Workbook) error {
	sheets := book.Sheets()
	if f.table != "" {
		i := slices.IndexFunc(sheets, func(name string) bool { return strings.EqualFold(name, f.table) })
		if i < 0 {
			return fault.Bad("table", "the workbook has no sheet %.40q; it has %s", f.table, listNames(sheets))
		}
		sheets = sheets[i : i+1]
	}
	var found []string
	var h *header
	refusal := error(fault.Bad("", "the workbook is empty"))
	for _, sheet := range slices.Backward(sheets) {
		rows, err := book.Rows(sheet)
		var first []table.Row
		if err == nil {
			first, err = firstRows(rows)
		}
		if err != nil {
			return err
		}
		candidate := f.findHeader(first)
		if first = withText(first); candidate == nil && len(first) > 0 {
			if refusal = f.whyNoList(first); refusal == nil {
				candidate = &header{names: []string{""}, columns: map[field]int{fieldURL: 0}}
			}
		}
		if candidate != nil {
			h, found = candidate, slices.Insert(found, 0, sheet)
		}
	}
	switch {
	case len(found) == 0:
		return refusal
	case len(found) > 1:
		return fault.Bad("table", "the sheets %s all hold links; import one at a time, with --table", listNames(found))
	}
	rows, err := book.Rows(found[0])
	if err != nil {
		return err
	}
	f.Format = "xlsx"
	for _, field := range dateFields {
		f.columns[field].dates.from1904 = book.From1904()
	}
	return f.readTable(ctx, rows, h)
}
