package dashboard

import (
	"net/url"
	"slices"
	"strings"

	"pith/internal/account"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/web/wire"
)

type domainRow struct {
	*link.Domain
	Host, FirstHost string
	IsDefault       bool
	// Teams are the choices for DirectoryTeam.
	Teams []option
}

// IOS returns the app IDs, one a line.
func (d domainRow) IOS() string { return strings.Join(d.Apps.IOS, "\n") }

// Android returns the apps, one a line.
func (d domainRow) Android() string {
	return strings.Join(wire.List(d.Apps.Android, link.AndroidApp.String), "\n")
}

// Opened returns the form's initial values, for openedField.
func (d domainRow) Opened() string {
	return url.Values{
		"root_url": {d.RootURL}, "not_found_url": {d.NotFoundURL}, "default_keys": {checkbox(d.DefaultKeys)},
		"directory": {checkbox(d.Directory)}, "directory_team": {d.DirectoryTeam}, "apps.ios": {d.IOS()}, "apps.android": {d.Android()},
	}.Encode()
}

func (c *request) domainsPage(refused error) error {
	if err := c.user.Need(account.Administer); err != nil {
		return err
	}
	domains, err := c.Links.Domains(c.ctx)
	if err != nil {
		return err
	}
	teams, err := c.Accounts.Teams(c.ctx, c.user.Actor)
	if err != nil {
		return err
	}
	names := wire.List(teams, func(t account.Team) string { return t.Name })
	return c.showForm("settings-domains", wire.List(domains, func(d *link.Domain) domainRow {
		// The domain's own team is always a choice, so that saving the form cannot open its directory to everyone.
		choices := distinct(append([]string{d.DirectoryTeam}, names...))
		return domainRow{d, c.Links.HostOf(d.Name), c.Links.HostOf(""), d == domains[0], wire.List(choices, plainOption)}
	}), refused)
}

func (c *request) addDomain() error {
	name := strings.TrimSpace(c.form.Get("name"))
	d, n, err := c.Links.StoppedByDomain(c.ctx, c.user.Actor, name, link.DomainFields{})
	if err == nil && n > 0 && !c.confirmed(n) {
		return c.ask(question{
			Title: c.n("settings.hosts.stop_title", n), Text: c.t("settings.domains.stop", d.Name, weburl.Twin(d.Name)),
			Button: c.t("settings.add"), Confirm: "add", Count: n, Back: "/settings/domains",
		})
	}
	if err == nil {
		d, err = c.Links.AddDomain(c.ctx, c.user.Actor, name, link.DomainFields{})
	}
	if err != nil {
		return c.domainsPage(err)
	}
	return c.done("/settings/domains", c.t("settings.added", d.Name))
}

func (c *request) editDomain() error {
	ch, err := c.formChanges()
	if err != nil {
		return err
	}
	fields := link.DomainFields{RootURL: when(ch.changed, "root_url", c.form.Get), NotFoundURL: when(ch.changed, "not_found_url", c.form.Get)}
	fields.DefaultKeys = when(ch.changed, "default_keys", c.form.Has)
	fields.Directory, fields.DirectoryTeam = when(ch.changed, "directory", c.form.Has), when(ch.changed, "directory_team", c.form.Get)
	lines := func(name string) []string { return slices.Collect((&formReader{request: c}).lines(name)) }
	fields.IOSApps = when(ch.changed, "apps.ios", lines)
	fields.AndroidApps = when(ch.changed, "apps.android", func(name string) []link.AndroidApp { return wire.List(lines(name), link.ParseAndroidApp) })
	if _, err := c.Links.EditDomain(c.ctx, c.user.Actor, c.r.PathValue("name"), fields); err != nil {
		return c.domainsPage(err)
	}
	return c.done("/settings/domains", c.t("settings.saved"))
}

func (c *request) makeDefaultDomain() error {
	d, err := c.Links.MakeDefault(c.ctx, c.user.Actor, c.r.PathValue("name"))
	if err != nil {
		c.posted = false
		return c.domainsPage(err)
	}
	return c.done("/settings/domains", c.t("domains.made_default", c.Links.HostOf(d.Name)))
}

func (c *request) removeDomain() error {
	name := c.r.PathValue("name")
	if err := c.Links.RemoveDomain(c.ctx, c.user.Actor, name); err != nil {
		c.posted = false
		return c.domainsPage(err)
	}
	return c.done("/settings/domains", c.t("settings.removed", name))
}
