package link

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"pith/internal/base/weburl"
)

// Words returns the search words. Each must occur in a link's SearchText or its lower-case URL, or
// else be one of the link's short URLs.
func (f Filter) Words() []string { return strings.Fields(FoldCase(f.Search)) }

// SearchText is what a search looks through besides the URL. Case is folded here because the
// engines disagree on it outside ASCII.
func (l *Link) SearchText() string {
	parts := slices.Concat([]string{l.Key, l.Title, l.Notes, l.ExternalID}, l.Tags, l.Aliases)
	seen := make([]string, 0, 4)
	for _, url := range l.Destinations() {
		if slices.Contains(seen, url) {
			continue
		}
		seen = append(seen, url)
		if url != l.URL {
			parts = append(parts, url)
		}
		if readable := weburl.Readable(url); readable != url {
			parts = append(parts, readable)
		}
	}
	return FoldCase(strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " "))
}

// FoldCase returns s as a search compares it. It goes through upper case because some capitals, such as Σ, have two lower-case forms.
func FoldCase(s string) string { return strings.ToLower(strings.ToUpper(norm.NFC.String(s))) }
