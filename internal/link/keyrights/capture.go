package link

import (
	"context"

	"pith/internal/account"
	"pith/internal/key/keytext"
)

// shadowed returns the link that visits to a free key are meant for today: by an inexact match, or
// through a domain with DefaultKeys. Where several keys fit, it prefers one that is not owner's.
// Unless *synced is set, it first catches up with other processes, and sets it.
func (s *Service) shadowed(ctx context.Context, owner, domain, key string, synced *bool) (*Target, error) {
	if !*synced {
		if err := s.index.Sync(ctx); err != nil {
			return nil, err
		}
		*synced = true
	}
	domains, err := s.index.Domains(ctx)
	if err != nil {
		return nil, err
	}
	var victim *Target
	for _, name := range domains.sharingKeysWith(domain) {
		t, err := s.shadowedOn(ctx, owner, name, key, name != domain)
		switch {
		case err != nil:
			return nil, err
		case t == nil, domain == "" && name != "" && t.Key == key: // a domain's own key goes on winning
		case t.Owner != owner:
			return t, nil
		case victim == nil || t.Key == key:
			victim = t
		}
	}
	if victim == nil || victim.Key != key {
		return victim, nil
	}
	// The owner's own key on the default domain must not hide another owner's that fits too.
	if t, err := s.shadowedOn(ctx, owner, "", key, false); err != nil || t != nil && t.Owner != owner {
		return t, err
	}
	return victim, nil
}

// sharingKeysWith returns a domain, and then those whose links a new key on it could take visits from.
func (d Domains) sharingKeysWith(name string) []string {
	names := []string{name}
	if name != "" {
		if d[name] != nil && d[name].DefaultKeys {
			names = append(names, "")
		}
		return names
	}
	for other, domain := range d {
		if domain.DefaultKeys {
			names = append(names, other)
		}
	}
	return names
}

// shadowedOn searches one domain. It passes over the key itself unless exact is set.
func (s *Service) shadowedOn(ctx context.Context, owner, domain, key string, exact bool) (*Target, error) {
	own := Address(domain, key)
	search := Search{Alphabet: s.keys.OneCase(), Read: func(address string) (*Target, error) {
		if address == own && !exact || s.index.Presence(address) == Absent {
			return nil, nil
		}
		return s.store.Target(ctx, address)
	}}
	for _, m := range keytext.Matches(key) {
		if t, err := search.Find(domain, m); err != nil || t != nil {
			return t, err
		}
		if !m.Loose || m.Use != keytext.Follow {
			continue
		}
		// An ambiguous path leads nowhere, but its visitors still mean one of the keys that fit.
		fits, _, err := search.fits(domain, m)
		if err != nil {
			return nil, err
		}
		for i, t := range fits {
			if t.Owner != owner || i == len(fits)-1 {
				return t, nil
			}
		}
	}
	return nil, nil
}

// refuseImportedCapture is refuseCapture, except between keys of one import that differ only in case or,
// in an admin's import, between any of its keys. The other service kept those apart, and each may be in print.
func (b *importing) refuseImportedCapture(ctx context.Context, want *Link, key string) error {
	victim, err := b.shadowed(ctx, want.Owner, want.Domain, key, &b.synced)
	if err != nil {
		return err
	}
	refusal := captureOf(b.actor, want, "key", key, victim)
	if refusal != nil && (b.actor.Role == account.AdminRole || keytext.Fold(victim.Key) == keytext.Fold(key)) && b.noted(victim.Address()) {
		return nil
	}
	return refusal
}

// noteKey remembers that this import holds a key. Rows that name no owner all have the same one, and
// so cannot capture each other's visits.
func (b *importing) noteKey(a *arrival, key string) {
	if a.Owner != nil {
		b.mode.Count("key " + Address(a.want.Domain, key))
	}
}

// noted reports whether noteKey has seen the address. Count also counts this question, so a second
// counter keeps the number of questions.
func (b *importing) noted(address string) bool {
	return b.mode.Count("key "+address) > b.mode.Count("asked "+address)
}
