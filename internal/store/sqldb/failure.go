package sqlstore

import (
	"strings"
	"unicode/utf8"

	"pith/internal/base/fault"
)

// blameText turns the database's refusal of a NUL or of invalid UTF-8 into a fault of the request,
// so that text which the rules have let through is not reported as an outage.
func (d *dialect) blameText(err error, args []value) error {
	if err == nil || d.classify(err) != rejected {
		return err
	}
	for _, arg := range args {
		if text, ok := arg.(string); ok && (strings.ContainsRune(text, 0) || !utf8.ValidString(text)) {
			return &fault.Error{Code: fault.Invalid, Message: "the database cannot hold a NUL character or invalid UTF-8; remove it from the request", Cause: err}
		}
	}
	return err
}
