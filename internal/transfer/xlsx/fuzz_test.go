package xlsx_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"testing"
	"unicode/utf8"

	"pith/internal/base/fault"
	"pith/internal/transfer/table"
	"pith/internal/transfer/xlsx"
	"pith/internal/transfer/xlsx/xlsxtest"
)

// sampleParts returns the parts, by name, of a workbook that has every kind of cell.
func sampleParts(t testing.TB) map[string][]byte {
	file := xlsxtest.Book{
		Texts: `<si><r><t>Ca</t></r><r><t>fé_x000D_</t></r><rPh><t>guide</t></rPh></si><si><t>&amp;</t></si>`,
		Styles: `<numFmts><numFmt numFmtId="164" formatCode="[$-407]d/m/yy\ h:mm&quot;s&quot;"/><numFmt numFmtId="165" formatCode="000"/></numFmts>` +
			`<cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="9"/></cellXfs>`,
		Rows: `<row><c t="s"><v>0</v></c><c r="C1"><v>1.5E-3</v></c><c s="1"><v>46447.5</v></c><c s="2"><v>7</v></c><c s="3"><v>0.5</v></c></row>` +
			`<row r="7"><c t="str"><f t="shared" si="0">HYPERLINK(T(B7),"x")</f><v>x</v></c><c><f>HYPERLINK("a""b","c")</f></c><c t="b"><v>1</v></c></row>` +
			`<row><c t="d"><f si="0"/><v>2030-01-31</v></c><c t="inlineStr"><is><t>z</t></is></c></row>`,
		Hyperlinks: `<hyperlink ref="B8:C900" r:id="link" location="top"/><hyperlink ref="A1" r:id="link"/>`,
	}.Bytes(t)
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	parts := map[string][]byte{}
	for _, part := range archive.File {
		if parts[part.Name], err = fs.ReadFile(archive, part.Name); err != nil {
			t.Fatal(err)
		}
	}
	return parts
}

// zipped does not compress, which would take most of the time.
func zipped(t *testing.T, parts map[string][]byte) *bytes.Reader {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = part.Write(parts[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(file.Bytes())
}

// The input replaces one part of a workbook, since a mutated zip file would only fail its checksum.
func FuzzAPartIsRefusedOrGivesRowsWithinTheLimits(f *testing.F) {
	sample := sampleParts(f)
	names := slices.Sorted(maps.Keys(sample))
	for i, name := range names {
		f.Add(uint8(i), sample[name])
	}
	f.Fuzz(func(t *testing.T, which uint8, part []byte) {
		parts := maps.Clone(sample)
		parts[names[int(which)%len(names)]] = part
		refused := func(err error) bool {
			if err != nil && !fault.Is(err, fault.Invalid) {
				t.Fatal(err)
			}
			return err != nil
		}
		file := zipped(t, parts)
		book, err := xlsx.Open(t.Context(), file, file.Size())
		if refused(err) {
			return
		}
		defer book.Close()
		for _, sheet := range book.Sheets {
			last := 0
			for row, err := range book.Rows(sheet) {
				if refused(err) {
					return
				}
				checkRow(t, row, last)
				last = row.Number
			}
		}
	})
}

func checkRow(t *testing.T, row xlsx.Row, after int) {
	size := 0
	for _, cell := range row.Cells {
		if size += len(cell.Text) + len(cell.Link); !utf8.ValidString(cell.Text) || !utf8.ValidString(cell.Link) {
			t.Fatalf("%+v is not in UTF-8", cell)
		}
	}
	switch n := len(row.Cells); {
	case row.Number <= after || row.Number > 1<<20:
		t.Fatalf("row %d follows row %d", row.Number, after)
	case n > 1<<14 || size > table.MaxRow:
		t.Fatalf("a row has %d cells and %d bytes", n, size)
	case row.Long != (n == 0) || n > 0 && row.Cells[n-1] == (xlsx.Cell{}):
		t.Fatalf("%+v does not end with a value", row)
	}
}
