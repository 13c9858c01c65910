package weburl

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestReadableDecodesOnlyWhatCanBeRead(t *testing.T) {
	for destination, want := range map[string]string{
		"https://xn--bcher-kva.example:8/%D0%B4%d0%b0%20%F0%9F%8D%95": "https://bücher.example:8/да 🍕",
		"https://example.com/xn--bcher-kva?a+b=%2541":                 "https://example.com/xn--bcher-kva?a+b=%41",
		"https://example.com/%00%0A%C2%85%E2%80%AE%FF%E2%80%41%":      "https://example.com/%00%0A%C2%85%E2%80%AE%FF%E2%80A%",
		"https://xn--a.example/":                                      "https://xn--a.example/",
		"raw \x00\xff":                                                "raw %00%FF",
	} {
		if got := Readable(destination); got != want {
			t.Errorf("Readable(%q) = %q, want %q", destination, got, want)
		}
	}
}

func FuzzReadableIsAlwaysPrintable(f *testing.F) {
	addSeeds(f)
	f.Add("https://xn--a.xn--bcher-kva.example/%E2%80%C3%A9%00")
	f.Fuzz(func(t *testing.T, destination string) {
		if got := Readable(destination); !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Fatalf("Readable(%q) = %q", destination, got)
		}
	})
}
