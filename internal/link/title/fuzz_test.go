package title_test

import (
	"html"
	"strings"
	"testing"

	"pith/internal/link"
	"pith/internal/link/title"
)

func FuzzAPageGivesATitleThatALinkCanHave(f *testing.F) {
	for _, page := range []string{
		"<svg><title>icon</title></svg><title>\n A &amp; B&#x202E;&#0; </title>", `<meta property="og:title" content="Caf` + "\xe9" + `"><title>cut`,
		`<meta charset=shift_jis><title>` + "\x93\xfa\x96\x7b</title>", `<meta http-equiv="Content-Type" content="text/html; charset=utf-16"><title>é</title>`,
		"\xff\xfe<\x00t\x00i\x00t\x00l\x00e\x00>\x00a\x00<\x00/\x00t\x00i\x00t\x00l\x00e\x00>\x00", "<title>" + strings.Repeat("é ", link.MaxTitle/2+1) + "</title>",
	} {
		f.Add([]byte(page), "text/html")
	}
	f.Add([]byte("<title>\xcf\xf0\xe8</title>"), "text/html; charset=windows-1251")
	f.Fuzz(func(t *testing.T, page []byte, contentType string) {
		got := title.Of(page, contentType)
		if err := link.CheckLine("title", got, link.MaxTitle); err != nil {
			t.Fatalf("%q: %v", got, err)
		}
		if again := title.Of([]byte("<title>"+html.EscapeString(got)+"</title>"), "text/html"); again != got {
			t.Fatalf("%q is read back as %q", got, again)
		}
	})
}
