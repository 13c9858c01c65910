package weburl

import (
	"encoding/hex"
	"strings"
)

// A byteSet tells which bytes to percent-encode.
type byteSet [256]bool

// The sets of the standard, and that of keys in a short URL.
var (
	unsafeInFragment = unprintableAnd("\"<>`")
	unsafeInQuery    = unprintableAnd(`"#<>`)
	unsafeInWebQuery = unprintableAnd(`"#<>'`)
	unsafeInPath     = unprintableAnd("\"#<>?^`{}")
	unsafeInDomain   = unprintableAnd(`#%/:<>?@[\]^|`)
	unsafeInKey      = unprintableAnd("!\"#$%&'()*,:;<=>?@[\\]^`{|}")
)

// unprintableAnd returns the set of controls, space, non-ASCII bytes and extra.
func unprintableAnd(extra string) *byteSet {
	var set byteSet
	for c := range set {
		set[c] = c <= ' ' || c > '~' || strings.IndexByte(extra, byte(c)) >= 0
	}
	return &set
}

func (set *byteSet) occursIn(s string) bool {
	for i := range len(s) {
		if set[s[i]] {
			return true
		}
	}
	return false
}

// escape percent-encodes the bytes of s that are in set.
func (set *byteSet) escape(s string) string {
	if !set.occursIn(s) {
		return s
	}
	var out strings.Builder
	out.Grow(2 * len(s))
	for i := range len(s) {
		if set[s[i]] {
			writeEscape(&out, s[i])
		} else {
			out.WriteByte(s[i])
		}
	}
	return out.String()
}

const escapeLength = len("%00")

func writeEscape(out *strings.Builder, c byte) {
	const digits = "0123456789ABCDEF"
	out.Write([]byte{'%', digits[c>>4], digits[c&0xF]})
}

// readEscape returns the byte of the escape that s starts with, if it starts with one.
func readEscape(s string) (c byte, ok bool) {
	if len(s) < escapeLength || s[0] != '%' {
		return 0, false
	}
	var decoded [1]byte
	_, err := hex.Decode(decoded[:], []byte(s[1:escapeLength]))
	return decoded[0], err == nil
}

// Unescape percent-decodes s. Unlike url.PathUnescape, it leaves a broken escape as it is.
func Unescape(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		if c, ok := readEscape(s); ok {
			out.WriteByte(c)
			s = s[escapeLength:]
		} else {
			out.WriteByte(s[0])
			s = s[1:]
		}
	}
	return out.String()
}
