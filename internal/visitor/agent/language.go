package agent

import "strings"

const fullWeight = 1000 // weights are in thousandths, the precision that HTTP allows

// Language returns the primary language of the most preferred tag in an Accept-Language header, as
// two or three lower-case letters, or "" if no tag has one. Of tags with equal weight, the first
// wins.
func Language(acceptLanguage string) string { return LanguageAmong(acceptLanguage, nil) }

// LanguageAmong is Language for only the languages that offered accepts; nil accepts all.
// It allocates nothing unless a language is written with capitals.
func LanguageAmong(acceptLanguage string, offered func(language string) bool) string {
	best, bestWeight := "", 0
	for rest := clip(acceptLanguage); rest != "" && bestWeight < fullWeight; {
		var entry string
		entry, rest, _ = strings.Cut(rest, ",")
		tag, weight := parseEntry(entry)
		if weight <= bestWeight {
			continue
		}
		if language := strings.ToLower(primary(tag)); language != "" && (offered == nil || offered(language)) {
			best, bestWeight = language, weight
		}
	}
	return best
}

// clip drops the entries past maxLength. It cuts only between entries, since a truncated entry
// could lose its weight.
func clip(header string) string {
	if len(header) <= maxLength {
		return header
	}
	return header[:max(0, strings.LastIndexByte(header[:maxLength], ','))]
}

// parseEntry splits "en-GB;q=0.8". A malformed weight counts as 0.
func parseEntry(entry string) (tag string, weight int) {
	tag, q, _ := strings.Cut(entry, ";")
	tag, q = strings.TrimSpace(tag), strings.TrimSpace(q)
	if q == "" {
		return tag, fullWeight
	}
	if !hasAnyPrefix(q, "q=", "Q=") {
		return tag, 0
	}
	whole, fraction, _ := strings.Cut(q[2:], ".")
	switch whole {
	case "1":
		weight = fullWeight
	case "0", "":
	default:
		return tag, 0
	}
	for i, place := 0, fullWeight/10; i < len(fraction); i, place = i+1, place/10 {
		if !isDigit(fraction[i]) {
			return tag, 0
		}
		weight += int(fraction[i]-'0') * place
	}
	return tag, min(weight, fullWeight)
}

// primary returns the first subtag if it is two or three letters.
func primary(tag string) string {
	n := 0
	for n < len(tag) && isLetter(tag[n]) {
		n++
	}
	if n < 2 || n > 3 || n < len(tag) && fold(tag[n]) != '-' {
		return ""
	}
	return tag[:n]
}

// covers reports whether listed is tag, or tag followed by more subtags.
func covers(tag, listed string) bool {
	if len(listed) < len(tag) {
		return false
	}
	for i := range len(tag) {
		if fold(tag[i]) != fold(listed[i]) {
			return false
		}
	}
	return len(listed) == len(tag) || fold(listed[len(tag)]) == '-'
}

func fold(c byte) byte {
	switch {
	case c == '_':
		return '-'
	case 'A' <= c && c <= 'Z':
		return c + 'a' - 'A'
	}
	return c
}
