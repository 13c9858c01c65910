package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"pith/internal/transfer/xlsx/xlsxtest"
	"pith/internal/web/api"
)

func TestSmallWorkbooksThatUnpackHugelyAreRefusedWithinBounds(t *testing.T) {
	t.Parallel()
	const header = `<row><c t="inlineStr"><is><t>url</t></is></c></row>`
	sharedBy600 := func(length int) xlsxtest.Book {
		return xlsxtest.Book{
			Texts: "<si><t>https://example.com/" + strings.Repeat("x", length) + "</t></si>",
			Rows:  header + strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 600),
		}
	}
	n, member := startBoundedNode(t)
	n.expectBounded(t, func() {
		for limit, book := range map[string]xlsxtest.Book{
			"limit of 128 KiB":       sharedBy600(10 << 20),
			"limit of 32 MiB":        sharedBy600(100 << 10),
			"limit of 131072 styles": {Rows: header, Styles: "<cellXfs>" + strings.Repeat("<xf/>", 3_000_000) + "</cellXfs>"},
			"limit of 64":            {Rows: header + strings.Repeat("<a>", 3_000_000)},
			"limit of 16384 cells":   {Rows: header + "<row>" + strings.Repeat("<c/>", 5_000_000) + "</row>"},
		} {
			r := member.Do(t, http.MethodPost, api.Prefix+"/import?dry_run=true", string(book.Bytes(t)))
			contains(t, r.Problem().Detail, limit)
		}
	})
}
