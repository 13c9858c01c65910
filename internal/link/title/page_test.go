package title_test

import (
	"strings"
	"testing"

	"pith/internal/link/title"
)

func TestATitleIsReadInThePagesOwnCharset(t *testing.T) {
	padding := "<!--" + strings.Repeat("x", 2000) + "-->"
	const privet = "\xcf\xf0\xe8\xe2\xe5\xf2"
	for _, c := range []struct{ name, contentType, page, want string }{
		{"header", "text/html; charset=windows-1251", "<title>" + privet + "</title>", "Привет"},
		{"header over meta", "text/html; charset=windows-1251", "<meta charset=utf-8><title>" + privet + "</title>", "Привет"},
		{"meta", "text/html", "<meta charset=GBK><title>\xd6\xd0\xce\xc4</title>", "中文"},
		{"late meta", "text/html", padding + "<title>" + privet + `</title><meta http-equiv="Content-Type" content="text/html; charset=windows-1251">`, "Привет"},
		{"Shift JIS", "text/html; charset=Shift_JIS", "<title>\x93\xfa\x96\x7b</title>", "日本"},
		{"byte order mark", "text/html; charset=latin1", "\xff\xfe<\x00t\x00i\x00t\x00l\x00e\x00>\x00\x2f\x04<\x00/\x00t\x00i\x00t\x00l\x00e\x00>\x00", "Я"},
		{"undeclared UTF-8", "text/html", padding + "<title>Café</title>", "Café"},
		{"undeclared Latin", "", "<title>Caf\xe9</title>", "Café"},
		{"unknown charset", "text/html; charset=nonsense", "<title>Café</title>", "Café"},
		{"UTF-16 in name only", "", "<meta charset=utf-16><title>Café</title>", "Café"},
		{"entities and markup", "", "<TITLE lang=en>\n a &amp;\t<b>b</b> </TITLE>", "a & <b>b</b>"},
		{"controls", "", "<title>a\x1b[2J\u202eb\x00</title>", "a[2Jb"},
		{"decoys", "", "<!--<title>a</title>--><script>'<title>b</title>'</script><svg><title>c</title></svg><title>d</title><title>e</title>", "d"},
		{"Open Graph", "", `<title> </title><meta property="og:title" content="Shared">`, "Shared"},
		{"cut off", "", "<title>Half a ti", ""},
		{"long", "", "<title>" + strings.Repeat("é", 600) + "</title>", strings.Repeat("é", 511) + "…"},
	} {
		if got := title.Of([]byte(c.page), c.contentType); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
