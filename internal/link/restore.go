package link

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/key/keygen"
	"pith/internal/key/keytext"
)

// RestoredScheme marks keys that another instance generated in a way of its own.
const RestoredScheme = "restored"

// RestoredSchemeOf returns what the main key of a link from another instance counts as in the Census.
func (s *Service) RestoredSchemeOf(l *Link) string {
	if l.Origin == Origin(keygen.Counter) {
		return RestoredScheme
	}
	return s.scheme(l)
}

// RefuseCapture returns a Conflict if a free key would take, for owner, the visits that reach
// another owner's link today. Links that spared picks do not count.
func (s *Service) RefuseCapture(ctx context.Context, owner, domain, key string, spared func(ID) bool) error {
	victim, err := s.shadowed(ctx, owner, domain, key, new(true))
	if err != nil || victim == nil || spared(victim.LinkID) {
		return err
	}
	return captureOf(account.Admin(), &Link{Owner: owner}, "", key, victim)
}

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
	case len(amend(nil, keys, nil)) < len(keys):
		return fault.Bad("aliases", "name a key twice")
	case len(amend(nil, s.Tags, nil)) < len(s.Tags), slices.Contains(s.Tags, ""), !isText(strings.Join(s.Tags, ""), ""):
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

// CatchUp makes this process see what has been written to the store behind the Service's back.
func (s *Service) CatchUp(ctx context.Context) error {
	return cmp.Or(s.index.Sync(ctx), s.RefreshCensus(ctx))
}
