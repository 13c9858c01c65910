// Package formula escapes CSV cells so that spreadsheets do not run them as formulas.
package formula

import "strings"

// risky reports whether text needs a guard. A leading apostrophe counts too, so that Unguard is
// unambiguous.
func risky(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n'＝＋－＠") == 0
}

// Guard puts an apostrophe before text that a spreadsheet could run as a formula.
func Guard(text string) string {
	if risky(text) {
		return "'" + text
	}
	return text
}

// Unguard undoes Guard. It keeps an apostrophe before harmless text, since a spreadsheet may
// already have removed the guard.
func Unguard(cell string) string {
	if text, quoted := strings.CutPrefix(cell, "'"); quoted && risky(text) {
		return text
	}
	return cell
}
