// Package formula keeps a spreadsheet from taking the text in a cell for a formula.
package formula

import "strings"

// risky includes the quote itself, so that a reader can always take one off.
func risky(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n'＝＋－＠") == 0
}

// Guard puts a quote before text that needs one.
func Guard(text string) string {
	if risky(text) {
		return "'" + text
	}
	return text
}

// Unguard undoes Guard. A quote before anything else is text: a spreadsheet may have taken the
// guard off already.
func Unguard(cell string) string {
	if text, quoted := strings.CutPrefix(cell, "'"); quoted && risky(text) {
		return text
	}
	return cell
}
