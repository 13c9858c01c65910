package weburl

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Readable returns a destination as a person would type it into a search: with its host in
// Unicode and the escapes of printable characters decoded. That can change its meaning, so the
// result must never be used as a URL. It is valid UTF-8 without controls, whatever the input.
func Readable(destination string) string {
	if strings.Contains(destination, "xn--") {
		destination = withUnicodeHost(destination)
	}
	if !strings.ContainsFunc(destination, func(r rune) bool { return r == '%' || r < ' ' || r > '~' }) {
		return destination
	}

	var out strings.Builder
	out.Grow(len(destination))
	for rest := destination; rest != ""; {
		r, size := readEscapedRune(rest)
		if !isLegible(r) {
			r, size = utf8.DecodeRuneInString(rest)
		}
		if isLegible(r) {
			out.WriteRune(r)
		} else {
			size = 1
			writeEscape(&out, rest[0])
		}
		rest = rest[size:]
	}
	return out.String()
}

func withUnicodeHost(destination string) string {
	p := split(destination)
	if !p.special() || p.longAuthority() {
		return destination
	}
	host, err := idna.Punycode.ToUnicode(p.host)
	if err != nil || strings.ContainsFunc(host, func(r rune) bool { return !isLegible(r) }) {
		return destination
	}
	p.host = host
	return p.String()
}

// readEscapedRune decodes the character whose escapes start s, or returns utf8.RuneError.
func readEscapedRune(s string) (r rune, size int) {
	encoded := make([]byte, 0, utf8.UTFMax)
	for !utf8.FullRune(encoded) {
		c, ok := readEscape(s[len(encoded)*escapeLength:])
		if !ok {
			break
		}
		encoded = append(encoded, c)
	}
	r, size = utf8.DecodeRune(encoded)
	return r, size * escapeLength
}

// isLegible includes the two joiners, which are part of Persian and Indic words and of emoji.
func isLegible(r rune) bool {
	return r != utf8.RuneError && (unicode.IsGraphic(r) || r == '\u200C' || r == '\u200D')
}
