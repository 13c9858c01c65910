package link

import (
	"cmp"
	"context"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/base/weburl"
)

// For returns the domain that a request's Host stands for. The default domain, whose host name is
// defaultHost, answers for unknown hosts too.
func (d Domains) For(host, defaultHost string) *Domain {
	if len(d) > 1 {
		if domain := d.named(weburl.Hostname(host), defaultHost); domain != nil {
			return domain
		}
	}
	return d[""]
}

// named returns the domain with a host name, or else the one with that name's www. twin, or nil.
// It does not allocate.
func (d Domains) named(host, defaultHost string) *Domain {
	if host == defaultHost {
		return d[""]
	}
	if domain := d[host]; domain != nil {
		return domain
	}
	twin := weburl.AppendTwin(make([]byte, 0, weburl.MaxHostname), host)
	if string(twin) == defaultHost {
		return d[""]
	}
	return d[string(twin)]
}

// Twins returns the www. twins that are not domains themselves, each with the name of the domain that it stands for.
func (d Domains) Twins(defaultHost string) map[string]string {
	twins := map[string]string{}
	for name := range d {
		twin := weburl.Twin(cmp.Or(name, defaultHost))
		if d.named(twin, defaultHost) == d[name] {
			twins[twin] = name
		}
	}
	return twins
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

// Domain returns the domain that a host name stands for, or the default one for "".
func (s *Service) Domain(ctx context.Context, raw string) (*Domain, error) {
	name, err := s.domainName("domain", raw)
	if err != nil {
		return nil, err
	}
	domains, err := s.store.Domains(ctx)
	if err != nil {
		return nil, err
	}
	if d := domains.named(name, s.host); d != nil {
		return d, nil
	}
	return nil, fault.New(fault.NotFound, "domain", "%s is not a domain of this instance", name)
}

// KnownDomain returns the stored name of the domain that a host name stands for, which must exist.
func (s *Service) KnownDomain(ctx context.Context, raw string) (string, error) {
	name, err := s.domainName("domain", raw)
	if name == "" {
		return "", err
	}
	domains, err := s.index.Domains(ctx)
	if err != nil || domains[name] != nil {
		return name, err
	}
	// Another node may just have added the name, and then its twin must not answer for it.
	if err := s.index.Sync(ctx); err != nil {
		return "", err
	}
	if domains, err = s.index.Domains(ctx); err != nil {
		return "", err
	}
	if d := domains.named(name, s.host); d != nil {
		return d.Name, nil
	}
	return "", fault.Bad("domain", "%s is not a domain of this instance; add it first", name)
}
