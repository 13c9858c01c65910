package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"pith/internal/account"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/store/sqlstore"
)

// nameFirstDomain gives c.base the first domain's host. That is the host of --public-url, unless an added
// domain answers there: then the first domain keeps the name that it had, so that each host keeps its own keys.
func (c *core) nameFirstDomain(ctx context.Context) (err error) {
	domains, err := c.store.Domains(ctx)
	if err != nil {
		return err
	}
	if c.earlierHost, err = c.lastFirstHost(ctx, domains); err != nil {
		return err
	}
	host := c.base.Host()
	if c.earlierHost == "" && len(domains[""].History.Defaults) == 0 {
		// The first domain's links have never had a public name, so they may be meant for this one.
		if domains[host] != nil {
			return fmt.Errorf("--public-url: %s has been added as a domain with its own keys, and the links that were made without a domain have no other host; "+
				"to leave them on localhost, run pith --public-url http://localhost domain default %[1]s, or else import into a new database with this --public-url", host)
		}
		return nil
	}
	kept := cmp.Or(c.earlierHost, "localhost")
	if d := domains.Named(host, kept); d != nil && d.Name != "" {
		c.base, c.publicDomain = c.base.On(kept), d.Name
	}
	return nil
}

// lastFirstHost returns the last public name that the first domain has had and that no added domain has now, or "".
func (c *core) lastFirstHost(ctx context.Context, domains link.Domains) (string, error) {
	var last LinkOptions
	saved, err := c.store.Setting(ctx, sqlstore.OptionsSetting)
	if err == nil {
		err = last.overlaySaved(saved)
	}
	history, lastHost := domains[""].History, weburl.HostOf(last.PublicURL)
	if len(history.Defaults) > 0 && domains[weburl.Twin(lastHost)] != nil {
		lastHost = "" // it stood for that added domain; had it been the first one's, the history would have it
	}
	for _, host := range slices.Concat(history.Hosts, link.PublicNames(lastHost)) {
		if domains[host] == nil {
			return host, err
		}
	}
	return "", err
}

// notePublicURL stores what a change of --public-url means. It must succeed before the options are saved,
// since those may hold the only record of the first domain's name.
func (s *Server) notePublicURL(ctx context.Context) error {
	domains, err := s.store.Domains(ctx)
	if err != nil {
		return err
	}
	history := domains[""].History
	later := link.DomainHistory{Hosts: link.PublicNames(s.base.Host(), s.earlierHost)}
	changed := !history.IsZero() || s.publicDomain != "" || s.earlierHost != "" && s.earlierHost != s.base.Host()
	if changed && !slices.Equal(history.Then(later).Hosts, history.Hosts) {
		if err := s.store.EditDomain(ctx, "", link.DomainFields{History: later}); err != nil {
			return err
		}
	}
	switch chosen := domains.Default(); {
	case s.publicDomain != "" && len(history.Defaults) == 0:
		s.Log.Info("--public-url names an added domain, which becomes the default one; the earlier links stay on their host", "default", s.publicDomain, "earlier", s.base.Host())
		_, err = s.links.MakeDefault(ctx, account.Admin(), s.publicDomain)
		return err
	case chosen != s.publicDomain:
		s.Log.Info("new links go to the chosen default domain, and not to the host of --public-url; pith domain default changes that", "default", s.links.HostOf(chosen))
	}
	return s.resolver.Sync(ctx)
}
