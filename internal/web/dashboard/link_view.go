package dashboard

import (
	"slices"
	"strconv"
	"strings"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/web/wire"
)

// shownLink is a link as pages show it.
type shownLink struct {
	*link.Link
	ShortURL string
	// Prefix followed by Key is the short URL without its scheme.
	Prefix string
	Page   string
	// Destinations are where visitors go when no rule matches. Destination is their one-line
	// summary.
	Destinations []string
	Destination  string
	Status       link.State
	// Trend is set only in lists.
	Trend string
}

func (c *request) show(l *link.Link) shownLink {
	shown := shownLink{
		Link: l, ShortURL: c.shortURL(l), Prefix: withoutScheme(c.Base.On(l.Domain).String()) + "/",
		Page: pageOf(l), Destinations: destinations(l), Status: l.State(c.now()),
	}
	if shown.Destination = strings.Join(wire.List(shown.Destinations, readable), ", "); len(shown.Destinations) > 1 {
		shown.Destination = c.t("test.destinations", shown.Destination)
	}
	return shown
}

// readable formats a destination for display, without its scheme.
func readable(url string) string { return withoutScheme(weburl.Readable(url)) }

func pageOf(l *link.Link) string { return "/links/" + l.ID.String() }

func (c *request) shortURL(l *link.Link) string { return c.Base.On(l.Domain).ShortURL(l.Key) }

func withoutScheme(url string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(url, "https://"), "http://"), "/")
}

// Name is the short URL without its scheme.
func (l shownLink) Name() string { return l.Prefix + l.Key }

// Site is the destination's host without its www, or else the whole destination.
func (l shownLink) Site() string {
	if host := weburl.HostOf(l.Destinations[0]); host != "" {
		return strings.TrimPrefix(host, "www.")
	}
	return l.Destinations[0]
}

// Hue picks one of six colours from the destination's site. It replaces a favicon, which would need
// a request to that site.
func (l shownLink) Hue() (hue int) {
	for _, r := range l.Site() {
		hue = (hue*31 + int(r)) % 1021
	}
	return hue % 6
}

// Opens reports whether the page may link to the destination.
func (l shownLink) Opens() bool {
	return l.Blocked == "" && len(l.Destinations) == 1 && strings.HasPrefix(l.Destinations[0], "http")
}

// linkPage is what the three pages of a link have in common.
type linkPage struct {
	shownLink
	Tab string
	// Compare is set on a report, to keep its period and filters.
	Compare string
}

// openLink checks that the user has the scope need, and loads the link in the path, even a deleted
// one.
func (c *request) openLink(tab string, need account.Scope) (linkPage, error) {
	if err := c.user.Need(need); err != nil {
		return linkPage{}, err
	}
	missing := fault.New(fault.NotFound, "", "%s", c.t("link.missing"))
	id, err := strconv.ParseInt(c.r.PathValue("id"), 10, 64)
	if err != nil {
		return linkPage{}, missing
	}
	links, _, err := c.Links.List(c.ctx, c.user.Actor, link.Filter{IDs: []link.ID{link.ID(id)}, State: link.AnyState}, "", "", 1)
	switch {
	case err != nil:
		return linkPage{}, err
	case len(links) == 0:
		return linkPage{}, missing
	}
	return linkPage{shownLink: c.show(links[0]), Tab: tab}, nil
}

// choices are the options that forms and filters offer.
type choices struct {
	Domains, Owners, Teams []option
	Tags                   []string
}

// suggestionSample is how many of the newest links are read to suggest tags and owners. A full list
// would need a table scan.
const suggestionSample = 200

// choices always includes the given owner and team, so that saving a form cannot change them by
// accident.
func (c *request) choices(owner, team string) (all choices, err error) {
	domains, err := c.Links.Domains(c.ctx)
	if err != nil {
		return all, err
	}
	links, _, err := c.Links.List(c.ctx, c.user.Actor, link.Filter{}, "", "", suggestionSample)
	if err != nil {
		return all, err
	}
	teams, err := c.Accounts.Teams(c.ctx, c.user.Actor)
	if err != nil {
		return all, err
	}
	owners, teamNames := []string{c.user.Owner, owner}, []string{team}
	for _, l := range links {
		all.Tags, owners = append(all.Tags, l.Tags...), append(owners, l.Owner)
	}
	for _, t := range teams {
		teamNames, owners = append(teamNames, t.Name), append(owners, t.Members...)
	}
	if c.user.Can(account.Administer) {
		users, err := c.Accounts.Users(c.ctx, c.user.Actor)
		if err != nil {
			return all, err
		}
		owners = append(owners, wire.List(users, func(u *account.User) string { return u.Name })...)
	}
	all.Domains = wire.List(domains, func(d *link.Domain) option { return plainOption(c.Links.HostOf(d.Name)) })
	all.Tags, all.Owners, all.Teams = distinct(all.Tags), wire.List(distinct(owners), plainOption), wire.List(distinct(teamNames), plainOption)
	return all, nil
}

// distinct sorts names, and removes duplicates and empty strings.
func distinct(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// plainOption returns an option that is labelled with its value.
func plainOption(value string) option { return option{value, value} }

// labelled returns an option for each value, labelled with the catalogue text prefix+value.
func (c *request) labelled(prefix string, values ...string) []option {
	return wire.List(values, func(value string) option { return option{value, c.t(prefix + value)} })
}
