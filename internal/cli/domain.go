package cli

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"pith/internal/link"
	"pith/internal/web/api"
	"pith/internal/web/wire"
)

type domainCommand struct {
	List    domainListCommand    `cmd:"" default:"1" help:"List the domains."`
	Add     domainAddCommand     `cmd:"" help:"Add a domain."`
	Edit    domainEditCommand    `cmd:"" help:"Change a domain's redirects, directory or apps."`
	Default domainDefaultCommand `cmd:"" help:"Make a domain the one for new links. Every short URL keeps working."`
	Remove  domainRemoveCommand  `cmd:"" help:"Remove a domain that has never had a link."`

	QRStyle domainQRStyleCommand `cmd:"" name:"qr-style" help:"Show or change how a domain's QR codes look."`
}

type domainName struct {
	Name string `arg:"" help:"A host name, such as go.example.com."`
}

func (n domainName) path() string { return "/domains/" + url.PathEscape(n.Name) }

type domainFlags struct {
	RootURL     *string `name:"root-url" placeholder:"URL" help:"Where a visit with no key goes."`
	NotFoundURL *string `name:"not-found-url" placeholder:"URL" help:"Where a visit to an unknown key goes."`
	DefaultKeys *bool   `negatable:"" help:"Answer the first domain's keys where this domain has none of its own."`

	Directory     *bool     `negatable:"" help:"Let the domain's members find and read each other's links."`
	DirectoryTeam *string   `placeholder:"TEAM" help:"Make only this team's users members; an empty value makes every user one."`
	IOSApps       *[]string `name:"ios-app" placeholder:"APP_ID" help:"The iOS apps that open the domain's links, such as ABCDE12345.com.example.app; empty for none."`
	AndroidApps   []string  `name:"android-app" sep:"none" placeholder:"PACKAGE=SHA256,…" help:"An Android app that opens them, with its certificates' fingerprints. Repeat it for each app; empty for none."`
}

func (f domainFlags) changes() api.DomainChanges {
	changes := api.DomainChanges{
		RootURL: given(f.RootURL), NotFoundURL: given(f.NotFoundURL), DefaultKeys: given(f.DefaultKeys),
		Directory: given(f.Directory), DirectoryTeam: given(f.DirectoryTeam),
	}
	var apps api.AppChanges
	if f.IOSApps != nil {
		apps.IOS = api.Set(new(link.Amend(*f.IOSApps, nil, []string{""})))
	}
	if f.AndroidApps != nil {
		android := wire.List(link.Amend(f.AndroidApps, nil, []string{""}), func(text string) api.AndroidApp { return api.AndroidApp(link.ParseAndroidApp(text)) })
		apps.Android = api.Set(new(api.AndroidApps(android)))
	}
	if f.IOSApps != nil || f.AndroidApps != nil {
		changes.Apps = api.Set(&apps)
	}
	return changes
}

type domainListCommand struct{}

func (domainListCommand) Run(in *invocation) error {
	return in.withClient(existing, func(client *client) error {
		domains, err := client.allDomains()
		if err != nil {
			return err
		}
		return printRows(in, domains, []string{"DOMAIN", "ROOT", "NOT FOUND", "DIRECTORY", "APPS"}, func(d api.Domain) []string {
			if d.Default {
				d.Name += " (default)"
			} else if d.First {
				d.Name += " (first)"
			}
			if d.DefaultKeys {
				d.Name += " (also the first domain's keys)"
			}
			members := "-"
			if d.Directory {
				members = *cmp.Or(d.DirectoryTeam, new("every user"))
			}
			apps := slices.Concat(d.Apps.IOS, wire.List(d.Apps.Android, func(app api.AndroidApp) string { return app.Package }))
			return []string{d.Name, *cmp.Or(d.RootURL, new("-")), *cmp.Or(d.NotFoundURL, new("-")), members, cmp.Or(strings.Join(apps, " "), "-")}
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

type domainDefaultCommand struct{ domainName }

func (c *domainDefaultCommand) Run(in *invocation) error {
	return call(in, existing, http.MethodPost, c.path()+"/default", none{}, domainURL)
}

type domainRemoveCommand struct{ domainName }

func (c *domainRemoveCommand) Run(in *invocation) error {
	return remove(in, c.path(), "Removed "+c.Name)
}
