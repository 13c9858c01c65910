package keytext

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns the form that keys share when they differ only in what a person typing from paper may
// get wrong: case, and the invisible selector that styles an emoji. The key must be valid UTF-8.
// Folded keys are stored, so a change here needs a migration.
func Fold(key string) string {
	folded := strings.Map(func(r rune) rune {
		if r == emojiStyle || r == textStyle {
			return -1
		}
		return foldRune(r)
	}, key)
	if folded == key {
		return key
	}
	return norm.NFC.String(folded)
}

// foldRune goes through upper case to join letters that share a capital, such as σ and ς.
func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

// OneCase is an alphabet of generated keys in which case carries no information. It maps each
// folded character to the alphabet's own. The nil OneCase spells no key.
type OneCase map[rune]rune

// OneCaseOf returns nil if the alphabet has both capitals and small letters.
func OneCaseOf(alphabet []rune) OneCase {
	a, upper, lower := OneCase{}, false, false
	for _, r := range alphabet {
		a[foldRune(r)] = r
		upper, lower = upper || unicode.IsUpper(r), lower || unicode.IsLower(r)
	}
	if upper && lower || len(a) < len(alphabet) {
		return nil
	}
	return a
}

// Spell returns the key of this alphabet that folds to folded, or "" if there is none.
func (a OneCase) Spell(folded string) string {
	var key []byte
	for _, r := range folded {
		own, ok := a[r]
		if !ok {
			return ""
		}
		key = utf8.AppendRune(key, own)
	}
	return string(key)
}
