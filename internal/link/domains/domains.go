package link

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"pith/internal/account"
	"pith/internal/base/delay"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/key/keytext"
)

const (
	maxDomains = 10_000
	// domainSpread is how long it may take every node to hear of a new domain. Until then a node
	// would answer that host's visits from the default domain's keys.
	domainSpread = time.Second
)

// Domain is a host name with its own keys. It is never changed once it is in a Domains.
type Domain struct {
	Name        string // "" for the default domain
	RootURL     string // where a visit with no key goes, if anywhere; see weburl.Base.FillIn
	NotFoundURL string // likewise, for a visit to an unknown key
	// DefaultKeys has the domain answer the default domain's keys where it has none of its own.
	DefaultKeys bool
}

// Domains are all the domains by name. The default one is always there.
type Domains map[string]*Domain

// DomainStore keeps domains. Each change goes into the change feed.
type DomainStore interface {
	Domains(ctx context.Context) (Domains, error)
	// AddDomain reports false if the name is taken.
	AddDomain(ctx context.Context, d Domain) (bool, error)
	// EditDomain sets the fields that are not nil.
	EditDomain(ctx context.Context, name string, f DomainFields) error
	// RemoveDomain reports false, and does nothing, if the domain has ever had a key.
	RemoveDomain(ctx context.Context, name string) (bool, error)
}

// DomainFields are values for a domain's fields. A nil one is left as it is.
type DomainFields struct {
	RootURL, NotFoundURL *string
	DefaultKeys          *bool
}

// Domains returns every domain, the default one first. They are no secret from anyone with an account.
func (s *Service) Domains(ctx context.Context) ([]*Domain, error) {
	domains, err := s.store.Domains(ctx)
	return slices.SortedFunc(maps.Values(domains), func(a, b *Domain) int { return cmp.Compare(a.Name, b.Name) }), err
}

// AddDomain returns once every node that can reach the database serves the domain.
func (s *Service) AddDomain(ctx context.Context, actor account.Actor, raw string, fields DomainFields) (*Domain, error) {
	if err := actor.Need(account.Administer); err != nil {
		return nil, err
	}
	if raw == "" {
		return nil, fault.Bad("name", "is required")
	}
	name, err := s.domainName("name", raw)
	if err != nil {
		return nil, err
	}
	c, err := s.validator.Begin(ctx, actor)
	if err != nil {
		return nil, err
	}
	if len(c.Domains) > maxDomains {
		return nil, fault.Bad("name", "an instance can have at most %d domains", maxDomains)
	}
	d := &Domain{Name: name}
	c.Domains = maps.Clone(c.Domains)
	c.Domains[name] = d
	if fields, err = s.domainFields(c, d, fields); err != nil {
		return nil, err
	}
	assign(&d.RootURL, fields.RootURL)
	assign(&d.NotFoundURL, fields.NotFoundURL)
	assign(&d.DefaultKeys, fields.DefaultKeys)

	added := false
	if name != "" {
		if added, err = s.store.AddDomain(ctx, *d); err != nil {
			return nil, err
		}
	}
	if !added {
		return nil, fault.New(fault.Conflict, "name", "%s is a domain of this instance already", s.HostOf(name))
	}
	_ = delay.For(ctx, domainSpread) // Sync reports it if ctx has ended
	return d, s.index.Sync(ctx)
}

// EditDomain changes where a domain's root and its unknown keys lead.
func (s *Service) EditDomain(ctx context.Context, actor account.Actor, raw string, fields DomainFields) (*Domain, error) {
	if err := actor.Need(account.Administer); err != nil {
		return nil, err
	}
	d, err := s.Domain(ctx, raw)
	if err != nil {
		return nil, err
	}
	if d.Name == "" && fields.DefaultKeys != nil && *fields.DefaultKeys {
		return nil, fault.Bad("default_keys", "is for other domains than the default one")
	}
	c, err := s.validator.Begin(ctx, actor)
	if err == nil {
		fields, err = s.domainFields(c, d, fields)
	}
	if err == nil {
		err = s.store.EditDomain(ctx, d.Name, fields)
	}
	if err == nil {
		err = s.index.Sync(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s.Domain(ctx, raw)
}

// RemoveDomain refuses a domain that has had links: their visits would go to the default domain's.
func (s *Service) RemoveDomain(ctx context.Context, actor account.Actor, raw string) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	d, err := s.Domain(ctx, raw)
	if err != nil {
		return err
	}
	if name, _ := s.domainName("domain", raw); name != d.Name { // or removing a twin twice would remove the other too
		return fault.New(fault.NotFound, "domain", "%s is only the www. twin of the domain %s", name, s.HostOf(d.Name))
	}
	if d.Name == "" {
		return fault.New(fault.Conflict, "domain", "%s is the default domain, which --public-url sets", s.host)
	}
	if removed, err := s.store.RemoveDomain(ctx, d.Name); err != nil {
		return err
	} else if !removed {
		return fault.New(fault.Conflict, "domain", "%s has had links, and visits to them must never reach another domain's; it cannot be removed", d.Name)
	}
	return s.index.Sync(ctx)
}

// domainFields cleans new values for d's fields. A value that d has already is not judged again, as a form sends both.
func (s *Service) domainFields(c Validation, d *Domain, f DomainFields) (_ DomainFields, err error) {
	c.Policy = &Policy{} // the lists are for links
	clean := func(field, current, visited string, loops func(path string) bool) func(string) (string, error) {
		return func(raw string) (string, error) {
			if raw == current {
				return raw, nil
			}
			if weburl.PlaceholderInHost(raw) {
				return "", fault.Bad(field, "can have a placeholder only after its host, as in https://example.com/{ORIGINAL_PATH}")
			}
			url, err := c.OptionalURL(field, raw)
			filled, _ := s.base.On(d.Name).FillIn(url, visited)
			if path, ok := c.Within(filled); ok && loops(path) {
				return "", fault.Bad(field, "leads back to this instance, which answers for %s, and could loop", weburl.HostOf(url))
			}
			return url, err
		}
	}
	cleanField(&err, &f.RootURL, clean("root_url", d.RootURL, "", func(path string) bool { return !keytext.Reserved(keytext.Decode(path)) }))
	cleanField(&err, &f.NotFoundURL, clean("not_found_url", d.NotFoundURL, "unknown", func(path string) bool { return path != "" }))
	return f, err
}
