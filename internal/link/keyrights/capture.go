package keyrights

import (
	"context"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/key/keytext"
	"pith/internal/link"
)

// CapturedBy returns the target whose visits an unused key would take: those that reach it today by an
// inexact match, or through a domain with DefaultKeys. Where several fit, it prefers one that is not
// owner's. It may overlook what other processes wrote since the index was last synced.
func (s *Checker) CapturedBy(ctx context.Context, owner, domain, key string) (*link.Target, error) {
	all, err := s.Index.Domains(ctx)
	if err != nil {
		return nil, err
	}
	var captured *link.Target
	for _, name := range sharingKeys(all, domain) {
		t, err := s.capturedOn(ctx, owner, name, key, name != domain)
		switch {
		case err != nil:
			return nil, err
		case t == nil, domain == "" && name != "" && t.Key == key: // a domain's own key wins over the first domain's, so it loses no visits
		case t.Owner != owner:
			return t, nil
		case captured == nil || t.Key == key:
			captured = t
		}
	}
	if captured == nil || captured.Key != key {
		return captured, nil
	}
	// The owner's own key on the first domain must not hide another owner's that fits too.
	if t, err := s.capturedOn(ctx, owner, "", key, false); err != nil || t != nil && t.Owner != owner {
		return t, err
	}
	return captured, nil
}

// sharingKeys returns a domain, and then those whose links a new key on it could take visits from.
func sharingKeys(d link.Domains, name string) []string {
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

// capturedOn is CapturedBy for one domain. It ignores the key itself unless exact is set.
func (s *Checker) capturedOn(ctx context.Context, owner, domain, key string, exact bool) (*link.Target, error) {
	own := link.Address(domain, key)
	search := link.Search{Alphabet: s.Keys.OneCase(), Read: func(address string) (*link.Target, error) {
		if address == own && !exact || s.Index.Presence(address) == link.Absent {
			return nil, nil
		}
		return s.Store.Target(ctx, address)
	}}
	for _, m := range keytext.Matches(key) {
		if t, err := search.Find(domain, m); err != nil || t != nil {
			return t, err
		}
		if !m.Loose || m.Use != keytext.Follow {
			continue
		}
		// An ambiguous path leads nowhere, but its visitors still mean one of the keys that fit.
		fits, _, err := search.Fits(domain, m)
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

// MayCapture returns a Conflict unless l's key may take the visits that reach captured, which can be nil.
func MayCapture(actor account.Actor, l *link.Link, field, key string, captured *link.Target) error {
	var why *fault.Phrase
	switch {
	case captured == nil || captured.LinkID == l.ID:
		return nil
	case captured.Owner != l.Owner || !actor.Manages(captured.Owner):
		why = fault.Phrasef("which has another owner")
	case captured.TakenDown() && actor.Role != account.AdminRole:
		why = fault.Phrasef("which an admin took down")
	case captured.Deleted && !actor.Can(account.Write):
		why = fault.Phrasef("which was deleted; that needs a token with the scope write")
	default:
		return nil
	}
	return fault.New(fault.Conflict, field, "%q would capture visits meant for %q, %s", key, captured.Key, why)
}

// RefuseCapture returns a Conflict if a free key would take, for owner, the visits that reach
// another owner's link today. It overlooks the links for which ignore returns true.
func (s *Checker) RefuseCapture(ctx context.Context, owner, domain, key string, ignore func(link.ID) bool) error {
	captured, err := s.CapturedBy(ctx, owner, domain, key)
	if err != nil || captured == nil || ignore(captured.LinkID) {
		return err
	}
	return MayCapture(account.Admin(), &link.Link{Owner: owner}, "", key, captured)
}
