package dashboard

import (
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"pith/internal/account"
	"pith/internal/api/wire"
	"pith/internal/click"
	"pith/internal/fault"
	"pith/internal/link"
)

type editorPage struct {
	linkPage
	Choices  choices
	Routing  routingPart
	Statuses []option
	Zone     string
	// Opened is the form as it was first shown, encoded.
	Opened string
	// Shares says whether the actor may change whom the link belongs to.
	Shares bool
}

// formOf is the editor as it shows a link that nobody has touched.
func (c *request) formOf(l *link.Link) url.Values {
	form := url.Values{}
	for name, value := range map[string]string{
		"zone": c.zone.String(), "url": l.URL, "key": l.Key, "aliases": joinList(l.Aliases), "title": l.Title, "tags": joinList(l.Tags), "notes": l.Notes,
		"external_id": l.ExternalID, "owner": l.Owner, "team": l.Team, "fallback_url": l.FallbackURL,
		"starts_at": c.momentValue(l.StartsAt), "expires_at": c.momentValue(l.ExpiresAt), "max_clicks": countValue(l.MaxClicks),
		"redirect_status": strconv.Itoa(l.RedirectStatus), "disabled": checkbox(l.Disabled),
		"forward_query": checkbox(l.ForwardQuery), "forward_path": checkbox(l.ForwardPath),
	} {
		form.Set(name, value)
	}
	maps.Copy(form, draftOf(l).form())
	return form
}

func (c *request) editor() error {
	page, err := c.openLink("edit", account.Write)
	if err != nil {
		return err
	}
	if page.Deleted() {
		return c.done(page.Page+"/history", "")
	}
	c.form, c.posted = c.formOf(page.Link), true
	c.form.Set("opened", c.form.Encode())
	return c.showEditor(page, nil)
}

func (c *request) showEditor(l linkPage, problem error) (err error) {
	page := editorPage{
		linkPage: l, Routing: c.routing(l.Page, readDraft(c.form)), Zone: c.zone.String(), Opened: c.form.Get("opened"), Shares: c.user.Manages(l.Owner),
		Statuses: c.labelled("edit.status.", wire.List(link.RedirectStatuses(), strconv.Itoa)...),
	}
	if page.Choices, err = c.choices(l.Owner, l.Team); err != nil {
		return err
	}
	if problem != nil {
		return c.reject(problem, "editor", page)
	}
	return c.render("editor", page)
}

func (c *request) saveLink() error {
	page, err := c.openLink("edit", account.Write)
	if err != nil {
		return err
	}
	opened, err := url.ParseQuery(c.form.Get("opened"))
	if err != nil {
		return c.unreadable()
	}
	// Times were typed in the zone that the form named, even if the laptop has travelled since.
	if zone, err := click.Zone(opened.Get("zone")); err == nil {
		c.zone = zone
	}
	fields, err := c.editedFields(opened)
	if err == nil {
		_, err = c.Links.Edit(c.ctx, c.user.Actor, page.ID.Ref(), fields)
	}
	if f := fault.From(err); f.Field == "add_aliases" || f.Field == "remove_aliases" {
		err = fault.New(f.Code, "aliases", "%s", f.Message)
	}
	if err != nil {
		return c.showEditor(page, err)
	}
	return c.done(page.Page, c.t("edit.saved"))
}

// editedFields has only what the person changed. So what someone else has changed meanwhile is kept, as
// is what a control cannot hold, such as the seconds of an expiry.
func (c *request) editedFields(opened url.Values) (link.Fields, error) {
	f := formReader{request: c}
	text := func(form url.Values, name string) string { return strings.ReplaceAll(form.Get(name), "\r\n", "\n") }
	changed := func(name string) bool { return text(c.form, name) != text(opened, name) }
	// A control that the actor is not shown is not sent.
	chosen := func(name string) bool { return c.form.Has(name) && changed(name) }
	fields := link.Fields{
		URL: when(changed, "url", f.line), Rename: when(changed, "key", f.line),
		Title: when(changed, "title", f.line), Tags: when(changed, "tags", f.list), ExternalID: when(changed, "external_id", f.line),
		Notes:    when(changed, "notes", func(name string) string { return text(c.form, name) }),
		StartsAt: when(changed, "starts_at", f.moment), ExpiresAt: when(changed, "expires_at", f.moment),
		MaxClicks: when(changed, "max_clicks", f.count), FallbackURL: when(changed, "fallback_url", f.line),
		RedirectStatus: when(changed, "redirect_status", func(name string) int { return int(f.count(name)) }),
		Disabled:       when(changed, "disabled", f.ticked),
		ForwardQuery:   when(changed, "forward_query", f.ticked), ForwardPath: when(changed, "forward_path", f.ticked),
		Owner: when(chosen, "owner", c.form.Get), Team: when(chosen, "team", c.form.Get), Password: when(changed, "password", c.form.Get),
	}
	had, has := splitList(opened.Get("aliases")), f.list("aliases")
	fields.AddAliases, fields.RemoveAliases = without(has, had), without(had, has)
	if f.ticked("no_password") {
		if fields.Password != nil {
			f.refuse("password", c.t("edit.password_both"))
		}
		fields.Password = new("")
	}
	before, after := readDraft(opened), readDraft(c.form)
	if !reflect.DeepEqual(before.Rules, after.Rules) {
		fields.Rules = &after.Rules
	}
	if !reflect.DeepEqual(before.Variants, after.Variants) {
		fields.Variants = new(f.variants(after))
	}
	return fields, f.err
}

func without(items, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(unwanted, item) })
}

// when reads a field if it is wanted.
func when[T any](wanted func(name string) bool, name string, read func(name string) T) *T {
	if !wanted(name) {
		return nil
	}
	return new(read(name))
}

func (c *request) deleteLink() error {
	page, err := c.openLink("", account.Write)
	if err == nil {
		err = c.Links.Delete(c.ctx, c.user.Actor, page.ID.Ref())
	}
	if err != nil {
		return err
	}
	return c.done(page.Page+"/history", c.t("edit.deleted", page.Name()))
}
