package keytext

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns the form shared by keys that differ only in case or in emoji variation selectors,
// which a person typing from paper may get wrong. The key must be valid UTF-8. Folded keys are
// stored, so a change here needs a migration.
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

// OneCase is a single-case alphabet of generated keys, so its keys can be matched
// case-insensitively. It maps each folded character to the alphabet's character. A nil OneCase
// matches no key.
type OneCase map[rune]rune

// OneCaseOf returns the alphabet as a OneCase, or nil if it has both upper and lower case.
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
