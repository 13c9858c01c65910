package link

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pith/internal/account"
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

// RedirectStatuses returns those that a link can have: the temporary ones first, and the default before all.
func RedirectStatuses() []int { return []int{DefaultStatus, 307, 301, 308} }

// cleaner checks the input of one call.
type cleaner struct {
	*Service
	actor         account.Actor
	domains       Domains
	policy        *Policy
	owners, teams memo
	hashes        map[string]string // by password
	spared        spared
}

func (s *Service) newCleaner(ctx context.Context, actor account.Actor) (c cleaner, err error) {
	c = cleaner{Service: s, actor: actor, owners: memo{}, teams: memo{}, hashes: map[string]string{}}
	if c.domains, err = s.index.Domains(ctx); err == nil {
		c.policy, err = s.index.Policy(ctx)
	}
	return c, err
}

func (s *Service) clean(ctx context.Context, actor account.Actor, f Fields) (Fields, error) {
	c, err := s.newCleaner(ctx, actor)
	if err != nil {
		return f, err
	}
	return c.fields(ctx, f)
}

// tidy replaces a field that is set with its cleaned form, unless there has been an error already.
func tidy[T any](err *error, field **T, clean func(T) (T, error)) {
	if *err == nil && *field != nil {
		var cleaned T
		cleaned, *err = clean(**field)
		*field = &cleaned
	}
}

// fields returns f as it would be stored, or the first fault in it.
func (c cleaner) fields(ctx context.Context, f Fields) (_ Fields, err error) {
	c.spared = f.spared
	if err = f.check(); err == nil {
		err = c.handover(ctx, &f)
	}
	tidy(&err, &f.URL, func(url string) (string, error) { return c.url("url", url) })
	tidy(&err, &f.FallbackURL, func(url string) (string, error) { return c.optionalURL("fallback_url", url) })
	tidy(&err, &f.Tags, func(tags []string) ([]string, error) { return cleanTags("tags", tags) })
	tidy(&err, &f.Rename, func(key string) (string, error) { return c.spared.key("key", key) })
	tidy(&err, &f.Aliases, func(keys []string) ([]string, error) { return c.aliases("aliases", keys) })
	tidy(&err, &f.Rules, c.rules)
	tidy(&err, &f.Variants, c.variants)
	for _, t := range []**time.Time{&f.ExpiresAt, &f.StartsAt} {
		tidy(&err, t, func(t time.Time) (time.Time, error) { return storedTime(t), nil })
	}
	for _, list := range []struct {
		field string
		items *[]string
		clean func(string, []string) ([]string, error)
	}{
		{"add_tags", &f.AddTags, cleanTags}, {"remove_tags", &f.RemoveTags, cleanTags},
		{"add_aliases", &f.AddAliases, c.aliases}, {"remove_aliases", &f.RemoveAliases, c.aliases},
	} {
		if err == nil {
			*list.items, err = list.clean(list.field, *list.items)
		}
	}
	if f.Password != nil {
		f.passwordHash = f.Password
		tidy(&err, &f.passwordHash, func(password string) (string, error) { return c.password(ctx, password) })
	}
	return f, err
}

func (f Fields) check() error {
	if f.Title != nil {
		if err := checkLine("title", *f.Title, MaxTitle); err != nil {
			return err
		}
	}
	if f.ExternalID != nil {
		if err := checkLine("external_id", *f.ExternalID, MaxExternalID); err != nil {
			return err
		}
	}
	for _, t := range []struct {
		field string
		at    *time.Time
	}{{"starts_at", f.StartsAt}, {"expires_at", f.ExpiresAt}} {
		if t.at != nil && !t.at.IsZero() {
			if err := CheckTime(t.field, *t.at); err != nil {
				return err
			}
		}
	}
	switch {
	case f.Notes != nil && len(*f.Notes) > MaxNotes:
		return fault.Bad("notes", "is longer than the limit of %d bytes (4 KiB)", MaxNotes)
	case f.Notes != nil && !isText(*f.Notes, "\t\r\n"):
		return fault.Bad("notes", "must be UTF-8 text with no control characters but tabs and line breaks")
	case f.RedirectStatus != nil && !slices.Contains(RedirectStatuses(), *f.RedirectStatus):
		return fault.Bad("redirect_status", "must be %s", either(slices.Sorted(slices.Values(RedirectStatuses()))))
	case f.MaxClicks != nil && (*f.MaxClicks < 0 || *f.MaxClicks > maxClickLimit):
		return ErrClickLimit
	}
	return nil
}

// CheckTime refuses a time that JSON could not show, or that no report could reach. The zero time is
// one of those: it is for the caller to say whether that means none.
func CheckTime(field string, t time.Time) error {
	if year := t.UTC().Year(); year < 1970 || year > 9999 {
		return fault.Bad(field, "must be in the years 1970 to 9999")
	}
	return nil
}

// ErrClickLimit is the fault in a max_clicks that is out of range.
var ErrClickLimit error = fault.Bad("max_clicks", "must be from 1 to 2^53, or null for no limit")

func (c cleaner) url(field, raw string) (string, error) {
	url, err := c.spared.normalize(c.urls, raw)
	if err != nil {
		return "", fault.Bad(field, "%v", err)
	}
	if host := weburl.HostOf(url); (host == "http" || host == "https") && strings.Contains(url, "://"+host+"//") {
		return "", fault.Bad(field, "has its scheme twice")
	}
	if path, ok := c.within(url); ok && path != "" && !keytext.Reserved(keytext.Decode(path)) && !slices.Contains(c.spared.urls, raw) {
		return "", fault.Bad(field, "is a short link of this instance; give its destination instead")
	}
	if c.policy.Bars(url) {
		return "", fault.Bad(field, "leads to %s, which this instance does not allow", weburl.HostOf(url))
	}
	return url, nil
}

func (c cleaner) optionalURL(field, raw string) (string, error) {
	if raw == "" {
		return "", nil
	}
	return c.url(field, raw)
}

// within is Base.Within for all the domains.
func (c cleaner) within(url string) (path string, ok bool) {
	if len(c.domains) > 1 {
		return c.base.On(c.domains.For(weburl.HostOf(url), c.host).Name).Within(url)
	}
	return c.base.Within(url)
}

func cleanKey(field, raw string) (string, error) {
	key, err := keytext.Check(raw)
	if err != nil {
		return "", fault.Bad(field, "%v", err)
	}
	return key, nil
}

func (c cleaner) aliases(field string, raw []string) (keys []string, err error) {
	for _, key := range raw {
		if key, err = c.spared.key(field, key); err != nil {
			return nil, err
		}
		if keys = amend(keys, []string{key}, nil); len(keys) > MaxAliases+1 { // one may be the main key
			return nil, tooManyAliases()
		}
	}
	return keys, nil
}

func cleanTags(field string, raw []string) ([]string, error) {
	var tags []string
	for _, tag := range raw {
		tag = norm.NFC.String(strings.TrimSpace(tag))
		if tag == "" {
			return nil, fault.Bad(field, "a tag cannot be empty")
		}
		if err := checkLine(field, tag, MaxTag); err != nil {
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

// CleanTag returns a tag as links have it.
func CleanTag(raw string) (string, error) {
	tags, err := cleanTags("tag", []string{raw})
	return strings.Join(tags, ""), err
}

func tooManyTags(field string) error {
	return fault.Bad(field, "a link can have at most %d tags", MaxTags)
}

func checkLine(field, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return fault.Bad(field, "is longer than the limit of %d characters", limit)
	}
	if !isText(text, "") {
		return fault.Bad(field, "must be one line of UTF-8 text with no control characters")
	}
	return nil
}

func isText(s, allowedControls string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsControl(r) && !strings.ContainsRune(allowedControls, r)
	})
}

// either names two or more choices, as in "a, b or c".
func either[T any](choices []T) string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = fmt.Sprint(choice)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
