package keytext

import (
	"encoding/hex"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Decode percent-decodes a request path, given without its leading slash and its query, and
// applies NFC. A plus sign and a broken escape stay as they are. The result may be invalid
// UTF-8, which Candidates deals with. An ASCII path with no escape is returned without a copy.
func Decode(rawPath string) string {
	if strings.Contains(rawPath, "%") {
		rawPath = unescape(rawPath)
	}
	return norm.NFC.String(rawPath)
}

func unescape(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '%' && i+2 < len(s) {
			var decoded [1]byte
			if _, err := hex.Decode(decoded[:], []byte(s[i+1:i+3])); err == nil {
				c = decoded[0]
				i += 2
			}
		}
		out.WriteByte(c)
	}
	return out.String()
}
