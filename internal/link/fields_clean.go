package link

import (
	"context"
	"slices"
	"strings"
	"time"

	"pith/internal/base/calendar"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/key/keytext"
)

// The limits on what a request may hold.
const (
	MaxTitle      = 512     // characters
	MaxNotes      = 4 << 10 // bytes
	MaxTags       = 32
	MaxTag        = 64  // characters
	MaxExternalID = 255 // characters
	MaxBatch      = 1000

	// DefaultStatus is the redirect that browsers never cache.
	DefaultStatus = 302
)

// RedirectStatuses returns the statuses that a link can have, in the order to offer them in.
func RedirectStatuses() []int { return []int{DefaultStatus, 307, 301, 308} }

// cleanField replaces a field that is set with its cleaned form, unless *err is set already.
func cleanField[T any](err *error, field **T, clean func(T) (T, error)) {
	if *err == nil && *field != nil {
		var cleaned T
		cleaned, *err = clean(**field)
		*field = &cleaned
	}
}

func cleanList(err *error, field string, items *[]string, clean func(string, []string) ([]string, error)) {
	if *err == nil {
		*items, *err = clean(field, *items)
	}
}

// Clean returns f as it would be stored, or the first validation error.
func (c Validation) Clean(ctx context.Context, f Fields) (Fields, error) {
	err := c.CleanInPlace(ctx, &f)
	return f, err
}

// CleanInPlace is Clean without the copy, for many links. It replaces f's values, and leaves alone what they
// pointed to.
func (c Validation) CleanInPlace(ctx context.Context, f *Fields) (err error) {
	c.exempt = f.exempt
	if err = f.check(); err == nil {
		err = c.checkPrivileged(ctx, f)
	}
	for i := range Table {
		field := &Table[i]
		switch kind := field.Kind.(type) {
		case Text:
			if field.Is(Destination | Required) {
				cleanField(&err, kind.inFields(f), func(url string) (string, error) { return c.url(field.Name, url) })
			} else if field.Is(Destination) || field.Is(Resource) {
				cleanField(&err, kind.inFields(f), func(url string) (string, error) { return c.OptionalURL(field.Name, url) })
			}
		case Time:
			cleanField(&err, kind.inFields(f), func(t time.Time) (time.Time, error) { return StoredTime(t), nil })
		case List:
			cleanField(&err, kind.inFields(f), func(items []string) ([]string, error) { return CleanTags(field.Name, items) })
		}
	}
	cleanField(&err, &f.Rename, func(key string) (string, error) { return c.exempt.key("key", key) })
	cleanField(&err, &f.Aliases, func(keys []string) ([]string, error) { return c.aliases("aliases", keys) })
	cleanField(&err, &f.Rules, c.rules)
	cleanField(&err, &f.Variants, c.variants)
	cleanList(&err, "add_tags", &f.AddTags, CleanTags)
	cleanList(&err, "remove_tags", &f.RemoveTags, CleanTags)
	cleanList(&err, "add_aliases", &f.AddAliases, c.aliases)
	cleanList(&err, "remove_aliases", &f.RemoveAliases, c.aliases)
	if f.Password != nil {
		f.passwordHash = f.Password
		cleanField(&err, &f.passwordHash, func(password string) (string, error) { return c.password(ctx, password) })
	}
	return err
}

// check runs the checks of Table, which hold for new links and restored ones alike.
func (f *Fields) check() error {
	err := f.UTM.check()
	for i := 0; i < len(Table) && err == nil; i++ {
		err = Table[i].Kind.check(Table[i].Name, f)
	}
	return err
}

func oneLine(limit int) func(field, text string) error {
	return func(field, text string) error { return CheckLine(field, text, limit) }
}

func checkNotes(field, notes string) error {
	if len(notes) > MaxNotes {
		return fault.Bad(field, "is longer than the limit of %d bytes (4 KiB)", MaxNotes)
	}
	if !isText(notes, "\t\r\n") {
		return fault.Bad(field, "must be UTF-8 text with no control characters but tabs and line breaks")
	}
	return nil
}

func checkStatus(field string, status int) error {
	if !slices.Contains(RedirectStatuses(), status) {
		return fault.Bad(field, "must be %s", either(slices.Sorted(slices.Values(RedirectStatuses()))))
	}
	return nil
}

func checkClickLimit(_ string, limit int64) error {
	if limit < 0 || limit > maxClickLimit {
		return ErrClickLimit
	}
	return nil
}

func checkOptionalTime(field string, t time.Time) error {
	if t.IsZero() {
		return nil
	}
	return calendar.Check(field, t)
}

// ErrClickLimit is the error for a max_clicks that is out of range.
var ErrClickLimit error = fault.Bad("max_clicks", "must be from 1 to 2^53, or null for no limit")

func (c Validation) url(field, raw string) (string, error) {
	url, err := c.exempt.normalize(c.validator.URLs, raw)
	if err != nil {
		return "", fault.Bad(field, "%v", err)
	}
	if host := weburl.HostOf(url); (host == "http" || host == "https") && strings.Contains(url, "://"+host+"//") {
		return "", fault.Bad(field, "has its scheme twice")
	}
	if path, ok := c.Within(url); ok && leadsToLink(path) && !slices.Contains(c.exempt.urls, raw) {
		return "", fault.Bad(field, "is a short link of this instance; give its destination instead")
	}
	if c.Policy.Bars(url) {
		return "", fault.Bad(field, "leads to %s, which this instance does not allow", c.Policy.ComparedPart(url))
	}
	return url, nil
}

// leadsToLink reports whether this instance answers a raw path, given without its first slash, as a short link.
func leadsToLink(path string) bool {
	return path != "" && !keytext.Reserved(keytext.Decode(path)) || "/"+path == WordsPath
}

// OptionalURL returns a destination as it would be stored. It accepts "" for none.
func (c Validation) OptionalURL(field, raw string) (string, error) {
	if raw == "" {
		return "", nil
	}
	return c.url(field, raw)
}

// Within returns the path of a URL that is on one of this instance's domains.
func (c Validation) Within(url string) (path string, ok bool) {
	if len(c.Domains) > 1 {
		return c.validator.Base.On(c.Domains.For(weburl.HostOf(url), c.validator.Base.Host()).Name).Within(url)
	}
	return c.validator.Base.Within(url)
}

// CleanKey returns a custom key as it would be stored. Errors name field.
func CleanKey(field, raw string) (string, error) {
	key, err := keytext.Check(raw)
	if err != nil {
		return "", fault.Bad(field, "%v", err)
	}
	return key, nil
}

func (c Validation) aliases(field string, raw []string) (keys []string, err error) {
	for _, key := range raw {
		if key, err = c.exempt.key(field, key); err != nil {
			return nil, err
		}
		if keys = Amend(keys, []string{key}, nil); len(keys) > MaxAliases+1 { // one may be the main key
			return nil, tooManyAliases()
		}
	}
	return keys, nil
}
