package dashboard

import (
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"strconv"

	"pith/internal/account"
	"pith/internal/analytics/click"
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/web/wire"
)

type editorPage struct {
	linkPage
	Choices  choices
	Routing  routingPart
	Statuses []option
	Zone     string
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
	if len(l.Variants) == 1 {
		form.Set("url", l.Variants[0].URL)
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
	c.form.Set(openedField, c.form.Encode())
	return c.showEditor(page, nil)
}

func (c *request) showEditor(l linkPage, problem error) (err error) {
	page := editorPage{
		linkPage: l, Routing: c.routing(l.Page, readDraft(c.form)), Zone: c.zone.String(), Shares: c.user.Manages(l.Owner),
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
	ch, err := c.formChanges()
	if err != nil {
		return err
	}
	// Times were typed in the zone that the form named, even if the laptop has travelled since.
	if zone, err := click.Zone(ch.opened.Get("zone")); err == nil {
		c.zone = zone
	}
	fields, err := c.editedFields(page.Link, ch)
	if err == nil {
		err = c.checkDeletedKeys(page.Domain, page.ID, *cmp.Or(fields.Rename, new("")), fields.AddAliases)
	}
	if err == nil {
		_, err = c.Links.Edit(c.ctx, c.user.Actor, page.ID.Ref(), fields)
	}
	switch f := fault.From(err); {
	case f.Field == "add_aliases" || f.Field == "remove_aliases":
		err = fault.New(f.Code, "aliases", "%s", f.Message)
	case f.Field == "add_tags" || f.Field == "remove_tags":
		err = fault.New(f.Code, "tags", "%s", f.Message)
	case f.Field == "url" && !ch.changed("url") && c.form.Has(variantName(0)+"url"): // the last variant became the destination
		err = fault.New(f.Code, variantName(0)+"url", "%s", f.Message)
	}
	if err != nil {
		return c.showEditor(page, err)
	}
	return c.done(page.Page, c.t("edit.saved"))
}

// editedFields has only what the person changed. So what someone else has changed meanwhile is kept, as
// is what a control cannot hold, such as the seconds of an expiry.
func (c *request) editedFields(l *link.Link, ch changes) (link.Fields, error) {
	f, changed := formReader{request: c}, ch.changed
	// A control that the actor is not shown is not sent.
	chosen := func(name string) bool { return c.form.Has(name) && changed(name) }
	fields := link.Fields{
		URL: when(changed, "url", f.line), Rename: when(changed, "key", f.line),
		Title: when(changed, "title", f.line), ExternalID: when(changed, "external_id", f.line),
		Notes:    when(changed, "notes", func(name string) string { return plainText(c.form, name) }),
		StartsAt: when(changed, "starts_at", f.moment), ExpiresAt: when(changed, "expires_at", f.moment),
		MaxClicks: when(changed, "max_clicks", f.count), FallbackURL: when(changed, "fallback_url", f.line),
		RedirectStatus: when(changed, "redirect_status", func(name string) int { return int(f.count(name)) }),
		Disabled:       when(changed, "disabled", f.ticked),
		ForwardQuery:   when(changed, "forward_query", f.ticked), ForwardPath: when(changed, "forward_path", f.ticked),
		Owner: when(chosen, "owner", c.form.Get), Team: when(chosen, "team", c.form.Get), Password: when(changed, "password", c.form.Get),
	}
	fields.AddTags, fields.RemoveTags = ch.items("tags")
	fields.AddAliases, fields.RemoveAliases = ch.items("aliases")
	if f.ticked("no_password") {
		if fields.Password != nil {
			f.refuse("password", c.t("edit.password_both"))
		}
		fields.Password = new("")
	}
	if rules := readDraft(c.form).Rules; !reflect.DeepEqual(readDraft(ch.opened).Rules, rules) {
		fields.Rules = &rules
	}
	f.editVariants(&fields, l, ch.opened)
	return fields, f.err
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
