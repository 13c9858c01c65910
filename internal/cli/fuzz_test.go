package cli

import (
	"strings"
	"testing"
	"time"
	"unicode"

	"pith/internal/base/calendar"
)

// content is what remains of texts without the signs that divide a rule.
func content(texts ...string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`?=,"`, r) {
			return -1
		}
		return r
	}, strings.Join(texts, " "))
}

func FuzzAFlagIsRefusedOrReadWhole(f *testing.F) {
	for _, seed := range []string{
		`country=DE,AT city="New York" ?a ?b=1,2 https://a.example/?c=d`, "time=2030-01-31/2030-02-01 18:00,../2030-01-31T18:00:00Z a.example",
		"spring sale 30% https://a.example/", "https://a.example/ b", "2030-01-31 18:00", "2030-01-31T18:00:00Z", "30d", "never",
	} {
		f.Add(seed)
	}
	in, now := &invocation{zone: time.UTC}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		words := strings.Fields(text)
		// Times are rewritten, and a condition on the query has two spellings.
		if rule, err := in.parseRule(text); err == nil && !strings.Contains(text, "time") && !strings.Contains(text, "query") {
			var read []string
			for _, c := range rule.When {
				read = append(append(read, strings.TrimPrefix(c.Type, "query"), c.Name), c.Values...)
			}
			if rule.URL != words[len(words)-1] || content(append(read, rule.URL)...) != content(text) {
				t.Fatalf("%q is the rule %+v", text, rule)
			}
		}
		if v, err := parseVariant(text); err == nil {
			name := words[:len(words)-1]
			if v.Weight != nil {
				name = name[:len(name)-1]
			}
			if v.URL != words[len(words)-1] || v.Name != strings.Join(name, " ") {
				t.Fatalf("%q is the variant %+v", text, v)
			}
		}
		if when, err := parseWhen(text, "never", calendar.EndOfDay, now); err == nil && when != nil {
			if _, err := time.Parse(time.RFC3339, *when); err != nil {
				t.Fatalf("%q is the time %q", text, *when)
			}
		}
	})
}
