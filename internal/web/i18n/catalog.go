// Package i18n holds the text of pages, by language. A language is a folder of JSON files that
// map keys to texts. In a text, {0}, {1}… stand for arguments. A text that counts something is an
// object with one text for each CLDR plural form of its language, in which {n} is the count.
package i18n

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Fallback is the language for a reader who asks for none that there is.
const Fallback = "en"

// Entry is a text by plural form. One that counts nothing has the form "".
type Entry map[string]string

// UnmarshalJSON takes a string or an object.
func (e *Entry) UnmarshalJSON(raw []byte) error {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		*e = Entry{"": text}
		return nil
	}
	return json.Unmarshal(raw, (*map[string]string)(e))
}

// Catalog is one language's texts.
type Catalog struct {
	// Language is the name of its folder, a primary language subtag.
	Language string
	Entries  map[string]Entry
	tag      language.Tag
}

// Set is catalogues by language.
type Set map[string]*Catalog

// Load reads dir/LANGUAGE/*.json.
func Load(files fs.FS, dir string) (Set, error) {
	names, err := fs.Glob(files, dir+"/*/*.json")
	if err != nil {
		return nil, err
	}
	set := Set{}
	for _, name := range names {
		lang, _, _ := strings.Cut(strings.TrimPrefix(name, dir+"/"), "/")
		if set[lang] == nil {
			set[lang] = &Catalog{Language: lang, Entries: map[string]Entry{}, tag: language.Make(lang)}
		}
		if err := set[lang].read(files, name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if set[Fallback] == nil {
		return nil, fmt.Errorf("%s/%s has no catalogue", dir, Fallback)
	}
	return set, nil
}

func (c *Catalog) read(files fs.FS, name string) error {
	raw, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	var entries map[string]Entry
	if err := json.Unmarshal(raw, &entries); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if c.Has(key) {
			return fmt.Errorf("another file has the key %s too", key)
		}
		c.Entries[key] = entries[key]
	}
	return nil
}

// Has reports whether there is a text for key.
func (c *Catalog) Has(key string) bool { return c.Entries[key] != nil }

// Text returns the text for key. If there is none, it returns the key and an error.
func (c *Catalog) Text(key string, args ...string) (string, error) {
	return c.fill(key, "", nil, args)
}

// Count is Text for a text that counts n things.
func (c *Catalog) Count(key string, n int64, args ...string) (string, error) {
	return c.fill(key, c.Form(n), []string{"{n}", c.Number(n)}, args)
}

func (c *Catalog) fill(key, form string, pairs, args []string) (string, error) {
	text, ok := c.Entries[key][form]
	if !ok {
		return key, fmt.Errorf("the %s catalogue has no text %s in the form %q", c.Language, key, form)
	}
	for i, arg := range args {
		pairs = append(pairs, "{"+strconv.Itoa(i)+"}", arg)
	}
	if len(pairs) == 0 {
		return text, nil
	}
	return strings.NewReplacer(pairs...).Replace(text), nil
}

// Form names the plural form that goes with n.
func (c *Catalog) Form(n int64) string {
	const whole = 10_000_000 // MatchPlural takes large numbers modulo this
	if n = max(n, -n); n > whole {
		n = whole + n%whole
	}
	names := [...]string{plural.Other: "other", plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many"}
	return names[plural.Cardinal.MatchPlural(c.tag, int(n), 0, 0, 0, 0)]
}

// Number writes n with its digits grouped.
func (c *Catalog) Number(n int64) string { return message.NewPrinter(c.tag).Sprintf("%d", n) }
