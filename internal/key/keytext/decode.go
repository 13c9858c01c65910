package keytext

import (
	"golang.org/x/text/unicode/norm"

	"pith/internal/base/weburl"
)

// Decode percent-decodes a request path, given without its leading slash and its query, and
// applies NFC. A plus sign and a broken escape stay as they are. The result may be invalid
// UTF-8, which Candidates deals with. An ASCII path with no escape is returned without a copy.
func Decode(rawPath string) string {
	return norm.NFC.String(weburl.Unescape(rawPath))
}
