// Package cell reads the values in a table's cells as people and spreadsheets write them.
package cell

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"pith/internal/base/fault"
)

const maxCount = 1 << 53

var (
	// A count has no fraction, so a point or comma before three digits groups them.
	grouped  = regexp.MustCompile(`^([1-9]\d{0,2}(?:[,.'’ _]\d{2,3})*[,.'’ _]\d{3})(?:[.,]0{1,2})?$`)
	decimal  = regexp.MustCompile(`^\+?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?$`)
	errCount = fault.Phrasef("is not a whole number")
)

// Trim removes white space, and the invisible characters that come along with copied text.
func Trim(text string) string {
	if text == "" || isVisibleASCII(text[0]) && isVisibleASCII(text[len(text)-1]) {
		return text
	}
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\u200B' || r == '\uFEFF' })
}

func isVisibleASCII(c byte) bool { return '!' <= c && c <= '~' }

// plain returns text trimmed and in lower case, with full-width forms and unusual spaces
// normalized.
func plain(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		text = norm.NFKC.String(text)
	}
	return strings.ToLower(Trim(text))
}

// Word reduces a column's name or a keyword to its letters and digits, in lower case.
func Word(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r|' ' < 'a' || r|' ' > 'z' }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, plain(text))
}

// Blank reports whether a cell means "no value", such as "-" or "n/a". Do not use it on free text.
func Blank(text string) bool {
	const longest = len("unlimited")
	if len(text) > longest && !strings.ContainsFunc(text[:longest+1], func(r rune) bool { return r < '!' || r > '~' }) {
		return false // spares a URL the normalising
	}
	switch plain(text) {
	case "", "-", "–", "—", "null", `\n`, "none", "n/a", "never", "unlimited":
		return true
	}
	return false
}

// Count reads a whole number that is not negative.
func Count(text string) (int64, error) {
	text = plain(text)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= 0 && n <= maxCount {
		return n, nil
	}
	if m := grouped.FindStringSubmatch(text); m != nil {
		text = Word(m[1])
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !decimal.MatchString(text) || n != math.Trunc(n) || n >= maxCount { // the next number is rounded to maxCount
		return 0, errCount
	}
	return int64(n), nil
}

// Flag reads yes or no.
func Flag(text string) (bool, error) {
	if text == "" {
		return false, nil
	}
	switch strings.TrimSuffix(strings.TrimSuffix(plain(text), ".0"), ".") {
	case "true", "t", "yes", "y", "1", "on", "x", "wahr", "ja", "vrai", "oui", "verdadero", "sí":
		return true, nil
	case "false", "f", "no", "n", "0", "off", "falsch", "nein", "faux", "non", "falso":
		return false, nil
	}
	if Blank(text) {
		return false, nil
	}
	return false, fault.Phrasef("is neither true nor false")
}

// List parses a JSON array of strings or of objects with a name. Any other text is split at the
// first of separators that it contains.
func List(text, separators string) []string {
	if text = Trim(text); text == "" {
		return []string{}
	}
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		if items, ok := jsonList(text); ok {
			return items
		}
		if items, ok := jsonList(strings.ReplaceAll(text, "'", `"`)); ok { // as Python prints a list
			return items
		}
	}
	items := []string{text}
	for _, separator := range separators {
		if strings.ContainsRune(text, separator) {
			items = strings.Split(text, string(separator))
			break
		}
	}
	for i := range items {
		items[i] = Trim(items[i])
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

func jsonList(text string) (items []string, ok bool) {
	var raws []json.RawMessage
	if json.Unmarshal([]byte(text), &raws) != nil {
		return nil, false
	}
	for _, raw := range raws {
		var item struct{ Name string }
		if json.Unmarshal(raw, &item.Name) != nil && json.Unmarshal(raw, &item) != nil {
			item.Name = string(raw)
		}
		if item.Name != "" {
			items = append(items, item.Name)
		}
	}
	return items, true
}
