package i18n

import (
	"strconv"
	"strings"
)

// maxEntries bounds the work done on one header. Browsers send a handful.
const maxEntries = 32

// For returns the catalogue that an Accept-Language header prefers. Of equals, the first wins.
// It allocates nothing for the headers that browsers send, since floods of unknown keys come here.
func (s Set) For(acceptLanguage string) *Catalog {
	best, bestWeight := s[Fallback], 0.0
	for i := 0; i < maxEntries && acceptLanguage != "" && bestWeight < 1; i++ {
		var entry string
		entry, acceptLanguage, _ = strings.Cut(acceptLanguage, ",")
		tag, q, weighted := strings.Cut(entry, ";")
		primary, _, _ := strings.Cut(strings.TrimSpace(tag), "-")
		c, weight := s[strings.ToLower(primary)], 1.0
		if c == nil {
			continue
		}
		if weighted {
			_, number, _ := strings.Cut(q, "=")
			weight, _ = strconv.ParseFloat(strings.TrimSpace(number), 64) // a malformed weight is 0
		}
		if weight > bestWeight {
			best, bestWeight = c, weight
		}
	}
	return best
}
