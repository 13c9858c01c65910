package dashboard

import (
	"cmp"
	"strconv"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/bulk"
	"pith/internal/link/find"
	"pith/internal/web/wire"
)

// namedLinks is how many links a confirmation lists by name.
const namedLinks = 8

// changeLinks acts on the ticked links or, with "all", on every link that matches the filter. The
// field "ask" names an action that needs confirming, and "confirm" one that was confirmed.
func (c *request) changeLinks() error {
	if err := c.user.Need(account.Write); err != nil {
		return err
	}
	action := cmp.Or(c.form.Get("confirm"), c.form.Get("ask"))
	change, err := c.readBulk(action)
	if err != nil {
		return err
	}
	if action != "tag" && action != "untag" && action != "team" {
		impact, err := c.dryRun(change)
		if err != nil {
			return err
		}
		n := impact.Matched
		if n == 0 && !c.confirmed(n) {
			return fault.Bad("", "%s", c.t("bulk.gone"))
		}
		if !c.confirmed(n) {
			buttons := map[string]string{"enable": c.t("bulk.enable"), "disable": c.t("bulk.disable"), "delete": c.t("bulk.delete"), "restore": c.t("history.restore")}
			text := c.n("bulk.text."+action, n)
			if impact.TakenDown > 0 {
				text += " " + c.n("bulk.takes_down", impact.TakenDown)
			}
			return c.askAbout(change.Filter, question{
				Title: c.n("bulk.title."+action, n), Text: text, Button: buttons[action], Confirm: action, Count: n, Back: c.listPage(),
				WholePage: action == "restore",
			})
		}
	}
	result, err := c.Links.Bulk(c.ctx, c.user.Actor, change)
	if err != nil {
		return err
	}
	message := c.n("bulk.done."+action, result.Changed)
	if result.Skipped > 0 && action == "restore" {
		return c.showUnrestored(message, result)
	}
	return c.doneInBulk(c.listPage(), message, result)
}

// doneInBulk is doneWithUndo with a note on any links that were skipped.
func (c *request) doneInBulk(page, message string, result bulk.Result) error {
	if result.Skipped > 0 {
		message += " " + c.n("bulk.skipped", result.Skipped) + " " + c.phrase(result.SkippedBecause) + c.t("error.full_stop")
	}
	return c.doneWithUndo(page, message, result.ChangeID)
}

func (c *request) readBulk(action string) (bulk.Request, error) {
	form := formReader{request: c}
	change := bulk.Request{Filter: c.filter(), All: true, Action: link.EditAction}
	if !form.ticked("all") {
		change.Filter = link.Filter{}
		if action == "restore" {
			change.Filter.State = link.DeletedState
		}
		for _, text := range c.form["id"] {
			id, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return change, c.unreadable()
			}
			change.Filter.IDs = append(change.Filter.IDs, link.ID(id))
		}
		if n := len(change.Filter.IDs); n == 0 || n > link.MaxPage {
			return change, fault.Bad("", "%s", c.t("bulk.select", c.text.Number(link.MaxPage)))
		}
	}
	switch action {
	case "tag":
		change.Changes.AddTags = form.list("tags")
	case "untag":
		change.Changes.RemoveTags = form.list("tags")
	case "disable", "enable":
		change.Changes.Disabled = new(action == "disable")
	case "team":
		change.Changes.Team = new(c.form.Get("to_team"))
	case "restore":
		change.Action = link.RestoreAction
	case "delete":
		change.Action = link.DeleteAction
	default:
		return change, c.unreadable()
	}
	if (action == "tag" || action == "untag") && len(form.list("tags")) == 0 {
		return change, fault.Bad("", "%s", c.t("bulk.no_tags"))
	}
	return change, nil
}

// maxHolders is how many skipped links get a pointer to the link that has their key.
const maxHolders = 100

// showUnrestored lists the links that a restore has skipped, each with the link that has taken its key.
func (c *request) showUnrestored(title string, result bulk.Result) error {
	skipped := c.showSkipped(result.Skips)
	for i, l := range result.SkippedLinks[:min(len(result.SkippedLinks), maxHolders)] {
		deleted, err := c.Links.Find(c.ctx, c.user.Actor, account.Read, l.ID.Ref(), find.DeletedToo)
		if err != nil {
			continue // it has been purged meanwhile, and the restore must still be reported
		}
		if holder, _ := c.Links.HolderOf(c.ctx, c.user.Actor, l.ID, l.Domain, append([]string{l.Key}, deleted.Aliases...)); holder != nil {
			skipped.Links[i].Holder = pageOf(holder)
		}
	}
	return c.renderSkipped(title, c.listPage(), skipped, result.ChangeID)
}

// dryRun counts the links that a change would affect, or returns the error that it would cause.
func (c *request) dryRun(change bulk.Request) (bulk.Result, error) {
	change.DryRun = true
	return c.Links.Bulk(c.ctx, c.user.Actor, change)
}

// askAbout shows a confirmation that names the first few links that match f.
func (c *request) askAbout(f link.Filter, q question) error {
	links, _, err := c.Links.List(c.ctx, c.user.Actor, f, "", "", namedLinks)
	if err != nil {
		return err
	}
	q.Names = wire.List(links, func(l *link.Link) string { return c.show(l).Name() })
	return c.ask(q)
}
