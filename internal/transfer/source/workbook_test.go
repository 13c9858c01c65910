package source

import (
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// linked is a cell with a hyperlink, calculated one with a formula and its saved result, and styled one with a number format.
type (
	linked     struct{ label, target string }
	calculated struct{ result, text string }
	styled     struct {
		value  any
		format string
	}
)

// sheetOf has a second program write a workbook with one sheet.
func sheetOf(t *testing.T, rows ...[]any) string {
	return workbook(t, func(b *excelize.File) {
		for y, row := range rows {
			for x, value := range row {
				name, _ := excelize.CoordinatesToCellName(x+1, y+1)
				switch v := value.(type) {
				case linked:
					_ = b.SetCellValue("Sheet1", name, v.label)
					_ = b.SetCellHyperLink("Sheet1", name, v.target, "External")
				case calculated:
					_ = b.SetCellDefault("Sheet1", name, v.result)
					_ = b.SetCellFormula("Sheet1", name, v.text)
				case styled:
					style, _ := b.NewStyle(&excelize.Style{CustomNumFmt: &v.format})
					_ = b.SetCellValue("Sheet1", name, v.value)
					_ = b.SetCellStyle("Sheet1", name, name, style)
				default:
					_ = b.SetCellValue("Sheet1", name, v)
				}
			}
		}
	})
}

func TestACellsHyperlinkIsItsDestination(t *testing.T) {
	t.Parallel()
	const menu = "https://e.com/files/menu.pdf"
	for name, c := range map[string]struct {
		cell any
		want string
	}{
		"a label":                {linked{"menu.pdf", menu}, "/a " + menu},
		"the URL itself":         {linked{"https://E.com/menü", "https://e.com/men%C3%BC/"}, "/a https://E.com/menü"},
		"an abridged URL":        {linked{"https://e.com/fi…", menu}, "/a " + menu},
		"another URL":            {linked{"https://e.com/new.pdf", menu}, "bad 2"},
		"a typed host":           {linked{"www.e.com", "http://www.e.com/"}, "/a http://www.e.com/"},
		"a URL with no scheme":   {linked{"e.com/files", menu}, "/a " + menu},
		"another with no scheme": {linked{"e.com/new.pdf", menu}, "bad 2"},
		"another letter case":    {linked{"https://e.com/files/Menu.pdf", menu}, "bad 2"},
		"a file beside the book": {linked{"Menu", "menu.pdf"}, "bad 2"},
		"a formula":              {calculated{"Menu", `HYPERLINK("` + menu + `","Menu")`}, "/a " + menu},
		"a formula with a sum":   {calculated{"menu.pdf", `HYPERLINK("https://e.com/"&A2,"menu.pdf")`}, "bad 2"},
	} {
		expect(t, name, sheetOf(t, []any{"key", "url"}, []any{"a", c.cell}), Options{}, c.want)
	}
	expect(t, "other columns keep their labels",
		sheetOf(t, []any{"key", "url", "title"}, []any{linked{"a", menu}, menu, linked{"Menu", menu}}), Options{}, "/a "+menu+" title=Menu")
	expect(t, "a short URL behind a label",
		sheetOf(t, []any{"short url", "long url"}, []any{linked{"Open/Öffnen", "https://s.example/a"}, linked{"Our menu", menu}}), Options{}, "s.example/a "+menu)
	expect(t, "a column of labels", sheetOf(t, []any{linked{"Our menu", menu}}, []any{linked{"Jobs", "https://e.com/jobs"}}), Options{}, menu+"\nhttps://e.com/jobs")
}

func TestAKeyThatTheSpreadsheetRewroteStopsTheImport(t *testing.T) {
	t.Parallel()
	march := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, key := range []any{march, styled{46447, "d-mmm"}, styled{100000, "0.00E+00"}, styled{0.5, "0%"}, true, 1.2345678901234567e18, calculated{"", `HYPERLINK("https://s.example/b","b")`}} {
		file := sheetOf(t, []any{"url", "key"}, []any{"https://e.com/a", "a"}, []any{"https://e.com/c", "c"}, []any{"https://e.com/b", key})
		if _, err := read(t, file, Options{}); err == nil || !strings.Contains(err.Error(), "cell B4") {
			t.Errorf("the key %v gave %v, which should name its cell", key, err)
		}
	}
	expect(t, "numbers as keys, and dates elsewhere",
		sheetOf(t, []any{"url", "key", "title", "created"}, []any{"https://e.com/a", styled{42, "0000"}, styled{46447, "d-mmm"}, march}, []any{"https://e.com/b", styled{7, `0" days"`}}),
		Options{}, "/0042 https://e.com/a title=2027-03-01 created=2027-03-01T00:00:00Z\n/7 https://e.com/b")
}
