package link

import (
	"cmp"
	"slices"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/key/keytext"
)

// CheckStored says why no instance could have stored the snapshot. It is looser than the rules for
// new links, which differ between instances and between versions.
func (s *Snapshot) CheckStored() error {
	keys := append([]string{s.Key}, s.Aliases...)
	switch {
	case s.Version < 1:
		return fault.Bad("version", "must be 1 or more")
	case s.Owner == "":
		return fault.Bad("owner", "is required")
	case slices.ContainsFunc(keys, func(key string) bool { return !keytext.Storable(key) }):
		return fault.Bad("key", "it and each alias must be one line of 1 to %d characters", keytext.MaxLength)
	case len(Amend(nil, keys, nil)) < len(keys):
		return fault.Bad("aliases", "name a key twice")
	case len(Amend(nil, s.Tags, nil)) < len(s.Tags), slices.Contains(s.Tags, ""), !isText(strings.Join(s.Tags, ""), ""):
		return fault.Bad("tags", "must each be one line, and differ")
	}
	err := cmp.Or(
		Fields{
			Title: &s.Title, Notes: &s.Notes, ExternalID: &s.ExternalID, RedirectStatus: &s.RedirectStatus, MaxClicks: &s.MaxClicks,
			StartsAt: &s.StartsAt, ExpiresAt: &s.ExpiresAt,
		}.check(),
		CheckStoredURL("url", s.URL))
	if s.FallbackURL != "" {
		err = cmp.Or(err, CheckStoredURL("fallback_url", s.FallbackURL))
	}
	for _, r := range s.Rules {
		err = cmp.Or(err, CheckStoredURL("rules", r.URL))
	}
	for _, v := range s.Variants {
		if err = cmp.Or(err, CheckStoredURL("variants", v.URL)); v.Weight < 0 || v.Weight > maxWeight {
			return fault.Bad("variants", "a weight must be from 0 to %d", maxWeight)
		}
	}
	return err
}

// CheckStoredURL says why no instance could have url as a destination, whatever schemes it allows.
func CheckStoredURL(field, url string) error {
	scheme, _, whole := strings.Cut(url, ":")
	if !whole || len(url) > weburl.MaxLength || strings.ContainsFunc(url, func(r rune) bool { return r < ' ' || r > '~' }) {
		return fault.Bad(field, "must be a whole URL in printable ASCII, of up to %d KiB", weburl.MaxLength>>10)
	}
	if _, err := weburl.NewPolicy([]string{scheme}); err != nil {
		return fault.Bad(field, "%v", err)
	}
	return nil
}
