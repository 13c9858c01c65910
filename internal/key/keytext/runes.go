package keytext

import (
	"unicode"
	"unicode/utf8"
)

const (
	nonJoiner  = '\u200C'
	joiner     = '\u200D'
	keycap     = '\u20E3'
	textStyle  = '\uFE0E'
	emojiStyle = '\uFE0F'
	blackFlag  = '\U0001F3F4' // with tags after it, the flag of a region such as Wales
	cancelTag  = '\U000E007F'
)

// isPlain reports whether r is one of the ASCII characters of a segment.
func isPlain(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' ||
		r == '-' || r == '_' || r == '.' || r == '~' || r == '+'
}

// isWordBase reports whether r is a visible letter or digit. Letter numbers count,
// since the zero of Chinese and Japanese is one.
func isWordBase(r rune) bool {
	return unicode.In(r, unicode.L, unicode.Nd, unicode.Nl) && !isInvisible(r)
}

func isWordMark(r rune) bool {
	return unicode.IsMark(r) && r != keycap && !isInvisible(r)
}

// isInvisible covers format characters, variation selectors, and the fillers that Unicode
// classifies as letters and marks.
func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func isSelector(r rune) bool { return unicode.Is(unicode.Variation_Selector, r) }

// hasVariants reports whether r is a letter of a script that spells with variation selectors.
func hasVariants(r rune) bool {
	return isWordBase(r) && unicode.In(r, unicode.Han, unicode.Mongolian, unicode.Myanmar, unicode.Phags_Pa)
}

func isSkinTone(r rune) bool   { return 0x1F3FB <= r && r <= 0x1F3FF }
func isFlagLetter(r rune) bool { return 0x1F1E6 <= r && r <= 0x1F1FF }
func isTag(r rune) bool        { return 0xE0020 <= r && r < cancelTag }
func isEmoji(r rune) bool      { return unicode.Is(emoji, r) }
