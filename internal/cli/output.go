package cli

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"text/tabwriter"
	"unicode"

	json "github.com/goccy/go-json"

	"pith/internal/link"
)

// printResult prints v as JSON with --json, and otherwise the text.
func printResult[T any](in *invocation, v T, text string) error {
	if in.JSON {
		return printJSON(in.stdout, v)
	}
	_, err := fmt.Fprintln(in.stdout, printable(text))
	return err
}

func printJSON[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// printable replaces control characters, so that stored text cannot inject terminal escapes.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// table prints aligned columns.
type table struct{ *tabwriter.Writer }

func newTable(w io.Writer) table { return table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = printable(cell)
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

// grouped adds thousands separators to a string of digits.
func grouped(digits string) string {
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func number(n int64) string { return grouped(fmt.Sprint(n)) }

// shorten cuts text to a number of characters.
func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}

// printRows prints items as a table, or with --json one a line. The header may be nil.
func printRows[T any](in *invocation, items []T, header []string, cells func(T) []string) error {
	t := newTable(in.stdout)
	if !in.JSON && header != nil && len(items) > 0 {
		t.row(header...)
	}
	for _, item := range items {
		if !in.JSON {
			t.row(cells(item)...)
		} else if err := printJSON(in.stdout, item); err != nil {
			return err
		}
	}
	return t.Flush()
}

// printPages prints up to limit items of a list, or all for 0, a page at a time.
func printPages[Page, T any](in *invocation, c *client, route string, limit int, noun string, header []string, cells func(T) []string, open func(Page) ([]T, *string)) error {
	if limit < 0 {
		return errors.New("--limit cannot be negative")
	}
	path, rawQuery, _ := strings.Cut(route, "?")
	query, _ := url.ParseQuery(rawQuery) // withQuery wrote it
	for printed, cursor := 0, ""; ; header = nil {
		size := link.MaxPage
		if limit > 0 {
			size = min(size, limit-printed)
		}
		query["limit"], query["cursor"] = []string{fmt.Sprint(size)}, []string{cursor}
		page, err := get[Page](c, withQuery(path, query))
		items, next := open(page)
		if err == nil {
			err = printRows(in, items, header, cells)
		}
		switch printed += len(items); {
		case err != nil:
			return err
		case printed == 0:
			fmt.Fprintf(in.stderr, "No %s match.\n", noun)
			return nil
		case next == nil:
			return nil
		case printed == limit:
			fmt.Fprintln(in.stderr, "There are more; --limit 0 prints all.")
			return nil
		}
		cursor = *next
	}
}

// note prints a line on standard error.
func (in *invocation) note(format string, args ...any) {
	fmt.Fprintln(in.stderr, printable(fmt.Sprintf(format, args...)))
}
