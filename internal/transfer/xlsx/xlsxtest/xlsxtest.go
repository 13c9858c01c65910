// Package xlsxtest builds workbooks from their XML, for cases that no spreadsheet library would write.
package xlsxtest

import (
	"archive/zip"
	"bytes"
	"io"
	"testing"
)

// Target is where the relationship with the ID "link" leads.
const Target = "https://example.com/linked"

// Book is a workbook with one sheet. Each field is the inner XML of the corresponding element.
type Book struct{ Rows, Hyperlinks, Texts, Styles string }

// Bytes returns the file.
func (b Book) Bytes(t testing.TB) []byte {
	t.Helper()
	const (
		main  = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">`
		start = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
		end   = `</Relationships>`
	)
	relationship := func(id, kind, target string) string {
		return `<Relationship Id="` + id + `" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/` + kind + `" Target="` + target + `"/>`
	}
	parts := map[string][]string{
		"_rels/.rels":     {start, relationship("book", "officeDocument", "xl/workbook.xml"), end},
		"xl/workbook.xml": {"<workbook", main, `<sheets><sheet name="Links" sheetId="1" r:id="sheet"/></sheets></workbook>`},
		"xl/_rels/workbook.xml.rels": {
			start, relationship("sheet", "worksheet", "worksheets/sheet1.xml"), relationship("texts", "sharedStrings", "/xl/sharedStrings.xml"),
			relationship("styles", "styles", "styles.xml"), end,
		},
		"xl/worksheets/sheet1.xml": {"<worksheet", main, "<sheetData>", b.Rows, "</sheetData><hyperlinks>", b.Hyperlinks, "</hyperlinks></worksheet>"},
		"xl/sharedStrings.xml":     {"<sst", main, b.Texts, "</sst>"},
		"xl/styles.xml":            {"<styleSheet", main, b.Styles, "</styleSheet>"},
	}
	if b.Hyperlinks != "" {
		parts["xl/worksheets/_rels/sheet1.xml.rels"] = []string{start, relationship("link", "hyperlink", Target), end}
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, texts := range parts {
		part, err := archive.Create(name)
		for _, text := range texts {
			if err == nil {
				_, err = io.WriteString(part, text)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}
