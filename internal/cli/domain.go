package cli

import (
	"cmp"
	"net/http"
	"net/url"

	"pith/internal/web/api"
)

type domainCommand struct {
	List   domainListCommand   `cmd:"" default:"1" help:"List the domains."`
	Add    domainAddCommand    `cmd:"" help:"Add a domain."`
	Edit   domainEditCommand   `cmd:"" help:"Change where a domain's root and its unknown keys lead."`
	Remove domainRemoveCommand `cmd:"" help:"Remove a domain that has never had a link."`
}

type domainName struct {
	Name string `arg:"" help:"A host name, such as go.example.com."`
}

func (n domainName) path() string { return "/domains/" + url.PathEscape(n.Name) }

type domainFlags struct {
	RootURL     *string `name:"root-url" placeholder:"URL" help:"Where a visit with no key goes."`
	NotFoundURL *string `name:"not-found-url" placeholder:"URL" help:"Where a visit to an unknown key goes."`
	DefaultKeys *bool   `negatable:"" help:"Answer the default domain's keys where this domain has none of its own."`
}

func (f domainFlags) changes() api.DomainChanges {
	return api.DomainChanges{RootURL: given(f.RootURL), NotFoundURL: given(f.NotFoundURL), DefaultKeys: given(f.DefaultKeys)}
}

type domainListCommand struct{}

func (domainListCommand) Run(in *invocation) error {
	return in.withClient(existing, func(client *client) error {
		domains, err := client.allDomains()
		if err != nil {
			return err
		}
		return printRows(in, domains, []string{"DOMAIN", "ROOT", "NOT FOUND"}, func(d api.Domain) []string {
			if d.Default {
				d.Name += " (default)"
			} else if d.DefaultKeys {
				d.Name += " (also the default's keys)"
			}
			return []string{d.Name, *cmp.Or(d.RootURL, new("-")), *cmp.Or(d.NotFoundURL, new("-"))}
		})
	})
}

type domainAddCommand struct {
	domainName
	domainFlags
	yesFlag
}

func (c *domainAddCommand) Run(in *invocation) error {
	what := c.Name + " answers the links of its www. twin. Giving it keys of its own, on that host only,"
	return callAsking(in, c.yesFlag, creating, http.MethodPost, "/domains", api.NewDomain{Name: c.Name, DomainChanges: c.changes()}, what, domainURL)
}

type domainEditCommand struct {
	domainName
	domainFlags
}

func (c *domainEditCommand) Run(in *invocation) error {
	return call(in, existing, http.MethodPatch, c.path(), c.changes(), domainURL)
}

func domainURL(d api.Domain) string { return d.URL }

type domainRemoveCommand struct{ domainName }

func (c *domainRemoveCommand) Run(in *invocation) error {
	return remove(in, c.path(), "Removed "+c.Name)
}
