package dashboard

import (
	"net/http"
	"slices"
	"strconv"

	"pith/internal/account"
	"pith/internal/api/wire"
	"pith/internal/fault"
	"pith/internal/link"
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
	// Filter is what the list was made with, which may no longer be what the controls show.
	Filter     []parameter
	Filtered   bool
	More       string
	Continuing bool
}

// listParameters are those of the list's controls that the form has filled in.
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

// changeLinks acts on the links that are ticked, or with "all" on every one that the filter matches.
func (c *request) changeLinks() error {
	if err := c.user.Need(account.Write); err != nil {
		return err
	}
	form := formReader{request: c}
	bulk := link.Bulk{Filter: c.filter(), All: true, Action: link.EditAction}
	if !form.ticked("all") {
		bulk.Filter = link.Filter{}
		for _, text := range c.form["id"] {
			id, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return c.unreadable()
			}
			bulk.Filter.IDs = append(bulk.Filter.IDs, link.ID(id))
		}
		if n := len(bulk.Filter.IDs); n == 0 || n > link.MaxPage {
			return fault.Bad("", "%s", c.t("bulk.select", c.text.Number(link.MaxPage)))
		}
	}
	action := c.form.Get("confirm")
	switch action {
	case "tag":
		bulk.Changes.AddTags = form.list("tags")
	case "untag":
		bulk.Changes.RemoveTags = form.list("tags")
	case "disable", "enable":
		bulk.Changes.Disabled = new(action == "disable")
	case "delete":
		bulk.Action = link.DeleteAction
	default:
		return c.unreadable()
	}
	if (action == "tag" || action == "untag") && len(form.list("tags")) == 0 {
		return fault.Bad("", "%s", c.t("bulk.no_tags"))
	}
	result, err := c.Links.Bulk(c.ctx, c.user.Actor, bulk)
	if err != nil {
		return err
	}
	message := c.n("bulk.done."+action, result.Changed)
	if result.Skipped > 0 {
		message += " " + c.n("bulk.skipped", result.Skipped)
	}
	return c.done(c.listPage(""), message)
}
