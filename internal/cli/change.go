package cli

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"

	"pith/internal/link"
	"pith/internal/web/api"
)

// selection picks the links for edit and delete: by name, or by filter.
type selection struct {
	Links []string `arg:"" optional:"" name:"link" help:"Keys, short URLs, or id:ID."`
	domainFlag
	Where  filterFlags `embed:"" prefix:"where-" group:"Instead of naming links"`
	All    bool        `group:"Instead of naming links" help:"Every link."`
	DryRun bool        `group:"Instead of naming links" help:"Count the links, and change nothing."`
	yesFlag
}

func (s selection) check(in *invocation) error {
	if err := in.refuseEmpty("where-"); err != nil {
		return err
	}
	filtered := len(s.Where.filter().Query().Encode()) > 0
	switch named := len(s.Links) > 0; {
	case named && (filtered || s.All):
		return errors.New("name links, or choose them with --where-… or --all, but not both")
	case named && s.DryRun:
		return errors.New("--dry-run counts what --where-… or --all chooses; for one link, use --where-key")
	case !named && s.Domain != "":
		return errors.New("--domain goes with keys; to choose a domain's links, use --where-domain")
	case !named && !filtered && !s.All:
		return errors.New("name a link, or choose some with a flag such as --where-tag")
	}
	return nil
}

func (s selection) bulk(action link.Action, changes api.Changes) api.Bulk {
	return api.Bulk{Filter: s.Where.filter(), All: s.All, Action: string(action), Changes: changes, DryRun: s.DryRun}
}

func (f yesFlag) runBulk(in *invocation, c *client, bulk api.Bulk, done string) error {
	action := link.Action(bulk.Action)
	if !bulk.DryRun {
		if err := f.confirm(in, func() (string, error) { return bulkQuestion(c, bulk) }); err != nil {
			return err
		}
	}
	r, err := send[api.BulkResult](c, http.MethodPost, "/links/bulk", bulk)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("%s %s of %d matched.", done, count(r.Changed, "link"), r.Matched)
	if r.DryRun {
		text = fmt.Sprintf("Would %s %s.", action, count(r.Matched, "link"))
	}
	if warning := c.backupWarning(action); r.DryRun && r.Matched > 0 && warning != "" {
		fmt.Fprintln(in.stderr, "pith:"+printable(warning))
	}
	if err := printResult(in, r, text+takedowns(r)); err != nil {
		return err
	}
	in.offerUndo(r.ChangeID)
	return in.reportSkipped(r.Skipped, r.SkippedBecause, r.SkippedLinks)
}

// takedownEffect says how a takedown differs from an owner's disabling or deleting.
const takedownEffect = "visitors get 410 with no fallback, and only an admin can undo that"

// takedowns returns a sentence to append about the links that a bulk change takes down, if any.
func takedowns(r api.BulkResult) string {
	if r.TakenDown == 0 {
		return ""
	}
	return fmt.Sprintf(" It takes down %s of other owners: %s.", count(r.TakenDown, "link"), takedownEffect)
}

// backupWarning returns a sentence to append if the action would delete the backup that an upgrade has left.
func (c *client) backupWarning(action link.Action) string {
	if action != link.PurgeAction || c.upgradeBackup == "" {
		return ""
	}
	return " A purge also deletes " + c.upgradeBackup + ", the backup from before the upgrade; to keep that, move it elsewhere first."
}

// deletionTakesDown reports whether deleting a link would be a takedown. It ignores errors, since
// the deletion that follows reports them.
func deletionTakesDown(c *client, ref linkRef) bool {
	l, err := get[api.Link](c, ref.route("", nil))
	if err != nil {
		return false
	}
	r, err := send[api.BulkResult](c, http.MethodPost, "/links/bulk", api.Bulk{Filter: api.Filter{Key: l.Key, Domain: l.Domain}, Action: string(link.DeleteAction), DryRun: true})
	return err == nil && r.TakenDown > 0
}

type editCommand struct {
	selection
	URL     *string `name:"url" placeholder:"URL" help:"A new destination."`
	Key     *string `placeholder:"KEY" help:"A new key; the old one keeps working."`
	Restore int64   `placeholder:"VERSION" help:"Put the link back as it was at a version from pith history."`
	fieldFlags
	AddTag      []string `placeholder:"TAG" help:"Tags to add."`
	RemoveTag   []string `placeholder:"TAG" help:"Tags to remove."`
	RemoveAlias []string `group:"Controls" placeholder:"KEY" help:"Further keys to remove; they then answer 410."`
	KeepUTM     bool     `group:"UTM tags" name:"keep-utm" help:"Give the link's present tags to a new --url, --rule or --variant that lacks them."`
}

func (c *editCommand) Run(in *invocation) error {
	fields, err := c.fields(in)
	if err = errors.Join(err, c.check(in)); err != nil {
		return err
	}
	fields.URL = given(c.URL)
	changes := api.Changes{Fields: fields, AddTags: c.AddTag, RemoveTags: c.RemoveTag, Key: given(c.Key), AddAliases: c.Alias, RemoveAliases: c.RemoveAlias, KeepUTM: c.KeepUTM}
	switch unchanged := reflect.ValueOf(changes).IsZero(); {
	case in.typed("restore") && (!unchanged || len(c.Links) != 1):
		return errors.New("--restore takes one link, and no other change")
	case unchanged && !in.typed("restore"):
		return errors.New("say what to change, with a flag such as --url or --title")
	}
	return in.withClient(existing, func(client *client) error {
		if len(c.Links) == 0 {
			return c.runBulk(in, client, c.bulk(link.EditAction, changes), "Changed")
		}
		return in.forEach(client, c.Links, c.Domain, func(ref linkRef) (err error) {
			var l api.Link
			if in.typed("restore") {
				l, err = send[api.Link](client, http.MethodPost, ref.route("/restore", nil), api.Restore{Version: c.Restore})
			} else {
				l, err = send[api.Link](client, http.MethodPatch, ref.route("", nil), changes)
			}
			if err != nil {
				return err
			}
			if l.TakenDown {
				fmt.Fprintf(in.stderr, "pith: %s is taken down: %s\n", printable(l.ShortURL), takedownEffect)
			}
			if c.URL != nil && len(l.Variants) > 0 {
				fmt.Fprintf(in.stderr, "pith: %s has variants, which visitors get in place of --url; --variant '' removes them\n", printable(l.ShortURL))
			}
			return printResult(in, l, l.ShortURL)
		})
	})
}

type deleteCommand struct {
	selection
	Purge bool `help:"Also erase destinations, visits and history, of links deleted earlier too."`
}

func (c *deleteCommand) Run(in *invocation) error {
	if err := c.check(in); err != nil {
		return err
	}
	return in.withClient(existing, func(client *client) error {
		switch {
		case c.Purge && len(c.Links) > 0:
			return in.forEach(client, c.Links, c.Domain, func(ref linkRef) error { return purge(in, client, ref) })
		case c.Purge:
			return c.runBulk(in, client, c.bulk(link.PurgeAction, api.Changes{}), "Purged")
		case len(c.Links) == 0:
			return c.runBulk(in, client, c.bulk(link.DeleteAction, api.Changes{}), "Deleted")
		}
		return in.forEach(client, c.Links, c.Domain, func(ref linkRef) error {
			done := "Deleted " + printable(ref.key)
			if deletionTakesDown(client, ref) {
				done += ", which takes it down: " + takedownEffect
			}
			_, err := exchange[none](client, http.MethodDelete, ref.route("", nil), nil)
			if err == nil {
				fmt.Fprintln(in.stderr, done)
			}
			return err
		})
	})
}

// purge erases one link, and any deleted links that had its key.
func purge(in *invocation, client *client, ref linkRef) error {
	where := filterFlags{Key: ref.key, Domain: ref.domain}
	l, err := get[api.Link](client, ref.route("", nil))
	if err == nil {
		where.Key, where.Domain = l.Key, l.Domain
	} else if !isNotFound(err) {
		return err
	}
	// Purge even if the link was not found, since it may be a deleted one.
	r, purgeErr := send[api.BulkResult](client, http.MethodPost, "/links/bulk", api.Bulk{Filter: where.filter(), Action: string(link.PurgeAction)})
	switch {
	case purgeErr != nil:
		return purgeErr
	case r.Changed == 0 && err != nil:
		return fmt.Errorf("%w; if it has not been purged already, name it by its main key, or use a filter", err)
	}
	return printResult(in, r, "Purged "+count(r.Changed, "link")+"."+takedowns(r))
}
