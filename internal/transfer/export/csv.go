package export

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"strconv"
	"time"

	"pith/internal/transfer/formula"
)

// csvFile returns a CSV download whose cells are guarded against running as formulas.
func csvFile(name string, header []string, rows func(ctx context.Context, row func(...string) error) error) File {
	return File{name, CSV, func(ctx context.Context, w io.Writer) error {
		table := csv.NewWriter(w)
		// Without a byte order mark, Excel would not read it as UTF-8.
		err := table.Write(append([]string{"\uFEFF" + header[0]}, header[1:]...))
		if err == nil {
			err = rows(ctx, func(cells ...string) error {
				for i, cell := range cells {
					cells[i] = formula.Guard(cell)
				}
				return table.Write(cells)
			})
		}
		table.Flush()
		return errors.Join(err, table.Error())
	}}
}

func numberCell(n int64) string { return strconv.FormatInt(n, 10) }

// timeCell is empty for the zero time.
func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}
