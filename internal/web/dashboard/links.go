package dashboard

import (
	"net/http"
	"slices"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/web/wire"
)

const (
	linksPerPage = 30
	trendDays    = 14
)

func linksRoutes() []route {
	return []route{
		{method: http.MethodGet, pattern: "/links", handle: (*request).links},
		{method: http.MethodPost, pattern: "/links/bulk", handle: (*request).changeLinks, long: true},
	}
}

type linksPage struct {
	choices
	States, Sorts []option
	Links         []shownLink
	// Filter is the filter that produced the list. The controls may have been edited since.
	Filter     []parameter
	Filtered   bool
	More       string
	Continuing bool
}

// listParameters returns the form's non-empty filter and sort parameters.
func (c *request) listParameters() (filled []parameter) {
	for _, name := range []string{"q", "tag", "domain", "owner", "state", "sort"} {
		if value := c.form.Get(name); value != "" {
			filled = append(filled, parameter{name, value})
		}
	}
	return filled
}

func (c *request) filter() link.Filter {
	form := formReader{request: c}
	f := link.Filter{Search: form.line("q"), Owner: form.line("owner"), State: link.State(form.line("state"))}
	if tag := form.line("tag"); tag != "" {
		f.Tags = []string{tag}
	}
	if domain := form.line("domain"); domain != "" {
		f.Domain = &domain
	}
	return f
}

// listPage is the address of the list with the form's filter.
func (c *request) listPage(cursor string) string {
	return withParameters("/links", append(c.listParameters(), parameter{"cursor", cursor})...)
}

func (c *request) listLinks(f link.Filter, sort, cursor string, limit int) (shown []shownLink, next string, err error) {
	links, next, err := c.Links.List(c.ctx, c.user.Actor, f, sort, cursor, limit)
	if err != nil {
		return nil, "", err
	}
	trends, err := c.Reports.Trends(c.ctx, links, trendDays)
	return wire.List(links, func(l *link.Link) shownLink {
		row := c.show(l)
		row.Trend = sparkline(trends[l.ID])
		return row
	}), next, err
}

// links sends the page, or for htmx the results of a search or the next rows.
func (c *request) links() (err error) {
	c.posted = true
	cursor := c.form.Get("cursor")
	page := linksPage{
		States: c.labelled("state.", "active", "scheduled", "expired", "used_up", "disabled", "deleted"),
		Sorts: []option{
			{"", c.t("links.newest")}, {"created_at", c.t("links.oldest")}, {"-clicks", c.t("links.most")}, {"clicks", c.t("links.fewest")}, {"key", c.t("links.by_name")},
		},
	}
	page.Filter = c.listParameters()
	page.Filtered = slices.ContainsFunc(page.Filter, func(p parameter) bool { return p.Name != "sort" })
	name := "links"
	switch {
	case !c.partial():
		if page.choices, err = c.choices(c.form.Get("owner"), ""); err != nil {
			return err
		}
	case cursor != "":
		name, page.Continuing = "links-rows", true
	default:
		name = "links-results"
		c.w.Header().Set("HX-Replace-Url", c.path(c.listPage("")))
	}
	var next string
	if page.Links, next, err = c.listLinks(c.filter(), c.form.Get("sort"), cursor, linksPerPage); fault.Is(err, fault.Invalid) && cursor == "" {
		return c.reject(err, name, page)
	} else if err != nil {
		return err
	}
	if next != "" {
		page.More = c.listPage(next)
	}
	return c.render(name, page)
}
