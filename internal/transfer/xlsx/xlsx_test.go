package xlsx_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pith/internal/transfer/xlsx"
	"pith/internal/transfer/xlsx/xlsxtest"
)

func readAll(ctx context.Context, file []byte, visit func(xlsx.Row)) error {
	book, err := xlsx.Open(ctx, bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return err
	}
	defer book.Close()
	for row, err := range book.Rows(book.Sheets[0]) {
		if err != nil {
			return err
		}
		visit(row)
	}
	return nil
}

func TestCellsAreReadAsTheyAreShown(t *testing.T) {
	t.Parallel()
	file := xlsxtest.Book{
		Texts:  `<si><r><t>Ca</t></r><r><rPr><b/></rPr><t>fé_x000D_</t></r><rPh><t>guide</t></rPh></si>`,
		Styles: `<numFmts><numFmt numFmtId="164" formatCode="[$-407]d/m/yy\ h:mm"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="164"/></cellXfs>`,
		Rows: `<row><c t="s"><v>0</v></c><c r="C1"><v>0.10000000000000001</v></c><c s="1"><v>46447</v></c><c s="1"/></row><row r="5"/>` +
			`<row r="7"><c t="str"><f t="shared" si="0">HYPERLINK(B7,"x")</f><v>x</v></c><c t="str"><f>HYPERLINK(C7, C7)</f><v>y</v></c><c><f>A1</f></c></row>` +
			`<row><c t="str"><f t="shared" si="0"/><v>x</v></c><c t="inlineStr"><is><t>z</t></is></c></row>`,
		Hyperlinks: `<hyperlink ref="B8:C900" r:id="link" location="top"/><hyperlink ref="A1" location="Sheet2!A1"/>`,
	}.Bytes(t)
	var got []xlsx.Row
	if err := readAll(t.Context(), file, func(row xlsx.Row) { got = append(got, row) }); err != nil {
		t.Fatal(err)
	}
	want := []xlsx.Row{
		{Number: 1, Cells: []xlsx.Cell{{Text: "Café\r"}, {}, {Text: "0.1"}, {Text: "2027-03-01 00:00:00", Kind: xlsx.Date}}},
		{Number: 7, Cells: []xlsx.Cell{{Text: "x", LinkComputed: true}, {Text: "y"}, {Kind: xlsx.Uncomputed}}},
		{Number: 8, Cells: []xlsx.Cell{{Text: "x", LinkComputed: true}, {Text: "z", Link: xlsxtest.Target + "#top"}}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestCellsAreNamedAsInASpreadsheet(t *testing.T) {
	t.Parallel()
	for column, want := range map[int]string{0: "A3", 25: "Z3", 26: "AA3", 16383: "XFD3"} {
		if got := fmt.Sprint(xlsx.Position{Row: 3, Column: column}); got != want {
			t.Errorf("column %d is %s, want %s", column, got, want)
		}
	}
}

func TestReadingStopsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows := 0
	err := readAll(ctx, xlsxtest.Book{Rows: strings.Repeat(`<row><c><v>1</v></c></row>`, 1000)}.Bytes(t), func(xlsx.Row) {
		rows++
		cancel()
	})
	if rows != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("read %d rows, and then got %v", rows, err)
	}
}

func TestDamageIsNeverTakenForTheEnd(t *testing.T) {
	t.Parallel()
	for _, rows := range []string{`<row><c t="s"><v>9</v></c></row>`, `<row r="2"/><row r="1"/>`, `<row><c r="B1"/><c r="A1"/></row>`, `<row><c r="1"/></row>`, `<row><c`, `<row>`} {
		if err := readAll(t.Context(), xlsxtest.Book{Rows: rows}.Bytes(t), func(xlsx.Row) {}); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s gave %v", rows, err)
		}
	}
}
