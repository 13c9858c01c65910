package keytext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxCandidates bounds the look-ups that one request can cause.
const maxCandidates = 8

// A Candidate is a key that a visitor may have meant.
type Candidate struct {
	Key string
	// CustomOnly marks a lower-cased form. It must not match a generated key,
	// where case is part of the value.
	CustomOnly bool
}

// Candidates returns the keys to look up for a path from Decode, best first: the exact key; the key
// with more and more trailing punctuation removed, as sentences and chat apps add it; then the
// lower-case forms of all these.
//
// The candidates are distinct and Storable, and there are at most eight. If there would be more,
// the shorter of the partly trimmed forms are left out, never the fully trimmed one.
func Candidates(decoded string) []Candidate {
	list := make(candidates, 0, 2).with(decoded, false)

	visible := dropStrays(decoded)
	tidy := strings.TrimRightFunc(visible, isJunk)
	if storable := storablePrefix(visible); storable >= len(tidy) {
		forms := maxCandidates
		if strings.ContainsFunc(tidy, changesWhenLowered) {
			forms /= 2 // each will have a lower-case twin
		}
		for form := visible[:storable]; len(form) > len(tidy) && len(list) < forms-1; {
			last, size := utf8.DecodeLastRuneInString(form)
			if mayEndKey(last) {
				list = list.with(form, false)
			}
			form = form[:len(form)-size]
		}
		list = list.with(tidy, false)
	}

	for _, c := range list {
		list = list.with(lowerCase(c.Key), true)
	}
	return list
}

func lowerCase(key string) string {
	if lower := strings.ToLower(key); lower != key && utf8.ValidString(key) {
		return norm.NFC.String(lower)
	}
	return key
}

type candidates []Candidate

func (list candidates) with(key string, customOnly bool) candidates {
	if slices.ContainsFunc(list, func(c Candidate) bool { return c.Key == key }) || !Storable(key) {
		return list
	}
	return append(list, Candidate{Key: key, CustomOnly: customOnly})
}

// dropStrays removes the invisible characters that editors insert anywhere in a line. Unlike
// strings.Map it keeps invalid UTF-8 as it is, so that Storable still rejects it.
func dropStrays(s string) string {
	if !strings.ContainsFunc(s, isStray) {
		return s
	}
	return norm.NFC.String(strings.Join(strings.FieldsFunc(s, isStray), ""))
}

func isStray(r rune) bool {
	switch r {
	case '\u00AD', '\u200B', '\u2060', '\uFEFF': // soft hyphen, zero-width space, word joiner, BOM
		return true
	}
	return r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r)
}

// isJunk reports whether r, at the end of a path, may come from the text around the link.
func isJunk(r rune) bool {
	switch r {
	case '-':
		return false // part of the URL-safe alphabet, and not sentence punctuation
	case cancelTag:
		return false // without its tags, a region's flag is another emoji
	case '<', '>', '`', '|', '~', '´', '＜', '＞', '～', utf8.RuneError:
		return true
	}
	return unicode.IsPunct(r) || unicode.IsSpace(r) || unicode.IsControl(r) || isInvisible(r)
}

// mayEndKey reports whether r, which is junk, could also be the last character of a key.
func mayEndKey(r rune) bool {
	return isPlain(r) || isEmoji(r) || isSelector(r)
}

func changesWhenLowered(r rune) bool { return unicode.ToLower(r) != r }
