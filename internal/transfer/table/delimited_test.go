package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func readAll(t *testing.T, text, separator string) (rows []Row) {
	for d := NewDelimited(strings.NewReader(text), Style{Separator: separator}); ; {
		row, err := d.Next()
		if errors.Is(err, io.EOF) {
			return rows
		} else if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
}

func TestRowsAndTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\rc,d\r\n\ne":                         `1["a" "b"] 2["c" "d"] 3[""] 4["e"]`,
		"\"a\r\nb\", \"c,\"\"d\" \ne\n":           `1["a\r\nb" "c,\"d"] 3["e"]`,
		"\"Best\" offer,5\" disk\n":               `1["\"Best\" offer" "5\" disk"]`,
		"a,\"open\nb,c\nd,\"e\"\n":                `1! 2["b" "c"] 3["d" "e"]`,
		"a,\"open\nb,c":                           `1! 2["b" "c"]`,
		strings.Repeat("x", MaxRow+1) + "\na,b\n": `1! 2["a" "b"]`,
	} {
		var got []string
		for _, row := range readAll(t, text, ",") {
			if row.Fault != nil {
				got = append(got, fmt.Sprintf("%d!", row.Line))
			} else {
				got = append(got, fmt.Sprintf("%d%q", row.Line, row.Cells))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.40q gave %s", text, got)
		}
	}
}

// Any text can be read, and any cells that encoding/csv writes come back as they were.
func FuzzDelimited(f *testing.F) {
	f.Add("a,\"b\r\n\"\"c\"\r", " x")
	f.Add("\"", "\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		line := 0
		for _, row := range readAll(t, a+b, ",") {
			if row.Line <= line || (row.Fault == nil) == (row.Cells == nil) {
				t.Fatalf("after line %d came %+v", line, row)
			}
			line = row.Line
		}
		if len(a)+len(b) > maxRowLines {
			return
		}
		var text strings.Builder
		if err := csv.NewWriter(&text).WriteAll([][]string{{a, b}, {b, a}}); err != nil {
			t.Fatal(err)
		}
		if rows := readAll(t, text.String(), ","); len(rows) != 2 || !slices.Equal(rows[0].Cells, []string{a, b}) || !slices.Equal(rows[1].Cells, []string{b, a}) {
			t.Fatalf("%q gave %+v", text.String(), rows)
		}
	})
}
