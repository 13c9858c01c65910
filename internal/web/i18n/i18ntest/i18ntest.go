// Package i18ntest checks a package's catalogues against its source.
package i18ntest

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	goi18n "github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"

	"pith/internal/web/i18n"
)

var (
	literal = regexp.MustCompile(`"([a-z][a-z0-9_]*\.[a-z0-9_.]*)"`)
	// lookup is {{t "key"}} or {{n "key" …}} in a template, and x.t("key") or x.n("key", …) in Go.
	lookup      = regexp.MustCompile(`(?:[{(] ?[tn] |\.[tn]\()"([^"]*[^".])"`)
	placeholder = regexp.MustCompile(`\{\{\.Arg\d\}\}`)
)

// Check fails for a key that the files matching the patterns look up and the catalogues lack, for a
// key that they never name, and for a language whose keys, arguments or plural forms differ from the English.
// A literal that ends in a dot, such as "state.", names all the keys that start with it.
func Check(t *testing.T, set i18n.Set, patterns ...string) {
	t.Helper()
	source, main := read(t, patterns), set[i18n.Fallback]
	for _, match := range lookup.FindAllStringSubmatch(source, -1) {
		if !main.Has(match[1]) {
			t.Errorf("there is no text for %s", match[1])
		}
	}
	literals := literal.FindAllStringSubmatch(source, -1)
	for key := range main.Messages {
		names := func(m []string) bool {
			return m[1] == key || strings.HasSuffix(m[1], ".") && strings.HasPrefix(key, m[1])
		}
		if !slices.ContainsFunc(literals, names) {
			t.Errorf("nothing uses the text %s", key)
		}
	}
	for _, c := range set {
		compare(t, c, main)
	}
}

func read(t *testing.T, patterns []string) string {
	t.Helper()
	var source strings.Builder
	for _, pattern := range patterns {
		names, err := filepath.Glob(pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			raw, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			source.Write(raw)
		}
	}
	return source.String()
}

func compare(t *testing.T, c, main *i18n.Catalog) {
	t.Helper()
	forms := map[string]bool{}
	for n := range 200 {
		forms[formNames[plural.Cardinal.MatchPlural(language.Make(c.Language), n, 0, 0, 0, 0)]] = true
	}
	for key := range c.Messages {
		if !main.Has(key) {
			t.Errorf("only %s has the text %s", c.Language, key)
		}
	}
	for key, model := range main.Messages {
		want, texts := slices.Sorted(maps.Keys(forms)), textsByForm(c.Messages[key])
		if model.One == "" { // the message counts nothing
			want = []string{"other"}
		}
		if got := slices.Sorted(maps.Keys(texts)); !slices.Equal(got, want) {
			t.Errorf("%s has %s in the forms %q, want %q", c.Language, key, got, want)
		}
		for _, translated := range texts {
			if strings.ContainsAny(strings.ReplaceAll(placeholder.ReplaceAllString(translated, ""), "{{.Count}}", ""), "{}") {
				t.Errorf("%s has a malformed placeholder in %s: %s", c.Language, key, translated)
			}
			if !slices.Equal(arguments(translated), arguments(model.Other)) {
				t.Errorf("%s has other arguments in %s: %s", c.Language, key, translated)
			}
		}
	}
}

var formNames = [...]string{plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many", plural.Other: "other"}

func textsByForm(m *goi18n.Message) map[string]string {
	if m == nil {
		return nil
	}
	texts := map[string]string{"zero": m.Zero, "one": m.One, "two": m.Two, "few": m.Few, "many": m.Many, "other": m.Other}
	maps.DeleteFunc(texts, func(_, text string) bool { return text == "" })
	return texts
}

func arguments(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(placeholder.FindAllString(text, -1))))
}
