package sheet

import (
	"slices"
	"strings"
	"testing"

	"pith/internal/base/fault"
	"pith/internal/base/weburl"
)

func FuzzACellStaysInItsPlaceInAURL(f *testing.F) {
	for _, template := range []string{
		"https://a.example/{Name}/{{ b }}x?c={Name}&d={1}#{e}", "a.example/.{a}", "https://a.example/%2{a}/b", "https://a.example/../{a}", "mailto:{a}?subject={b}", "{url}",
		"https://{a}.example/", "https:/{a}", `//{a}`, "https://a.example\\{a}", "a.example:{a}", "a.example:80{a}/", "https://a.example/{", "https://a.example/{}",
		"\x0ehttp:/{a}", "https:/\t/{a}",
	} {
		f.Add(template, "../a b?c=d&e#f@g")
		f.Add(template, ".")
	}
	urls, err := weburl.NewPolicy(nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text, cell string) {
		refused := func(err error) bool {
			if err != nil && !fault.Is(err, fault.Invalid) {
				t.Fatal(err)
			}
			return err != nil
		}
		var c columns
		template, err := c.parse("url", text, true)
		if refused(err) || template == nil {
			return
		}
		filled, err := template.fill(slices.Repeat([]string{cell}, len(c.names)))
		if refused(err) {
			return
		}
		if !template.escapes {
			if filled != cell {
				t.Fatalf("%q made %q of the whole URL %q", text, filled, cell)
			}
			return
		}
		plain, _ := template.fill(slices.Repeat([]string{"1"}, len(c.names)))
		got, gotErr := urls.Normalize(filled)
		want, wantErr := urls.Normalize(plain)
		if gotErr == nil && wantErr == nil && (weburl.HostOf(got) != weburl.HostOf(want) || !template.climbs && delimiters(got) != delimiters(want)) {
			t.Fatalf("%q gives %q for a digit, but %q for %q", text, want, got, cell)
		}
	})
}

// delimiters returns the signs that divide a URL into segments and parameters.
func delimiters(url string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("/?&=#", r) {
			return r
		}
		return -1
	}, url)
}
