package link

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pith/internal/base/fault"
)

// CleanTags returns tags as they would be stored, without duplicates. Errors name field.
func CleanTags(field string, raw []string) ([]string, error) {
	var tags []string
	for _, tag := range raw {
		tag = norm.NFC.String(strings.TrimSpace(tag))
		if tag == "" {
			return nil, fault.Bad(field, "a tag cannot be empty")
		}
		if err := CheckLine(field, tag, MaxTag); err != nil {
			return nil, err
		}
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
		if len(tags) > MaxTags {
			return nil, tooManyTags(field)
		}
	}
	return tags, nil
}

func tooManyTags(field string) error {
	return fault.Bad(field, "a link can have at most %d tags", MaxTags)
}

// CheckLine refuses text that is not one line of up to limit characters.
func CheckLine(field, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return fault.Bad(field, "is longer than the limit of %d characters", limit)
	}
	if !isText(text, "") {
		return fault.Bad(field, "must be one line of UTF-8 text with no control characters")
	}
	return nil
}

func isText(s, allowedControls string) bool {
	for s != "" && ' ' <= s[0] && s[0] <= '~' {
		s = s[1:]
	}
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsControl(r) && !strings.ContainsRune(allowedControls, r)
	})
}

// either names two or more choices, as in "a, b or c".
func either[T any](choices []T) *fault.Phrase {
	last := len(choices) - 1
	return fault.Phrasef("%v or %v", fault.List(choices[:last]), choices[last])
}
