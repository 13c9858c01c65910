package link

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"pith/internal/account"
	"pith/internal/delay"
	"pith/internal/fault"
	"pith/internal/keytext"
	"pith/internal/weburl"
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
	RootURL     string // where a visit with no key goes, if anywhere
	NotFoundURL string // where a visit to an unknown key goes, if anywhere
}

// Domains are all the domains by name. The default one is always there.
type Domains map[string]*Domain

// For returns the domain that a request's Host stands for.
func (d Domains) For(host string) *Domain {
	if len(d) > 1 {
		if domain := d[weburl.Hostname(host)]; domain != nil {
			return domain
		}
	}
	return d[""]
}

// DomainStore keeps domains. Each change goes into the change feed.
type DomainStore interface {
	Domains(ctx context.Context) (Domains, error)
	// AddDomain reports false if the name is taken.
	AddDomain(ctx context.Context, d Domain) (bool, error)
	// EditDomain sets the URLs that are not nil.
	EditDomain(ctx context.Context, name string, rootURL, notFoundURL *string) error
	// RemoveDomain reports false, and does nothing, if the domain has ever had a key.
	RemoveDomain(ctx context.Context, name string) (bool, error)
}

// DomainFields are values for a domain's fields. A nil one is left as it is.
type DomainFields struct {
	RootURL, NotFoundURL *string
}

// HostOf returns the host name of a domain.
func (s *Service) HostOf(domain string) string { return cmp.Or(domain, s.host) }

// domainName returns the stored form of a name, whether or not there is such a domain.
func (s *Service) domainName(field, raw string) (string, error) {
	if raw == "" || strings.EqualFold(raw, s.host) {
		return "", nil
	}
	name, err := weburl.ParseHostname(raw)
	if err != nil {
		return "", fault.Bad(field, "%v", err)
	}
	if name == s.host {
		return "", nil
	}
	return name, nil
}

// Domain returns the domain with a host name, or the default one for "".
func (s *Service) Domain(ctx context.Context, raw string) (*Domain, error) {
	name, err := s.domainName("domain", raw)
	if err != nil {
		return nil, err
	}
	domains, err := s.store.Domains(ctx)
	if err == nil && domains[name] == nil {
		err = fault.New(fault.NotFound, "domain", "%s is not a domain of this instance", name)
	}
	return domains[name], err
}

// KnownDomain returns the stored form of the name of a domain that must exist.
func (s *Service) KnownDomain(ctx context.Context, raw string) (string, error) {
	name, err := s.domainName("domain", raw)
	if name == "" {
		return "", err
	}
	for synced := false; ; synced = true {
		domains, err := s.index.Domains(ctx)
		if err != nil || domains[name] != nil {
			return name, err
		}
		if synced {
			return "", fault.Bad("domain", "%s is not a domain of this instance; add it first", name)
		}
		if err := s.index.Sync(ctx); err != nil {
			return "", err
		}
	}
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
	c, err := s.newCleaner(ctx, actor)
	if err != nil {
		return nil, err
	}
	if len(c.domains) > maxDomains {
		return nil, fault.Bad("name", "an instance can have at most %d domains", maxDomains)
	}
	d := &Domain{Name: name}
	c.domains = maps.Clone(c.domains)
	c.domains[name] = d
	if fields, err = c.domainFields(fields); err != nil {
		return nil, err
	}
	assign(&d.RootURL, fields.RootURL)
	assign(&d.NotFoundURL, fields.NotFoundURL)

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
	c, err := s.newCleaner(ctx, actor)
	if err == nil {
		fields, err = c.domainFields(fields)
	}
	if err == nil {
		err = s.store.EditDomain(ctx, d.Name, fields.RootURL, fields.NotFoundURL)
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

func (c cleaner) domainFields(f DomainFields) (_ DomainFields, err error) {
	c.policy = &Policy{} // the lists are for links
	tidy(&err, &f.RootURL, func(raw string) (string, error) {
		url, err := c.optionalURL("root_url", raw)
		if path, ok := c.within(url); ok && !keytext.Reserved(keytext.Decode(path)) {
			return "", fault.Bad("root_url", "is the root of a domain of this instance, and could loop")
		}
		return url, err
	})
	tidy(&err, &f.NotFoundURL, func(raw string) (string, error) {
		url, err := c.optionalURL("not_found_url", raw)
		if path, ok := c.within(url); ok && path != "" {
			return "", fault.Bad("not_found_url", "is on this instance, and could loop")
		}
		return url, err
	})
	return f, err
}
