package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/linkimport"
	"pith/internal/transfer/source"
)

// aliasRow is a row that only redirects to another row's short URL. Its keys become aliases of the
// link at the end of the chain, so that one edit changes them all.
type aliasRow struct {
	Line int
	// Root is the address of a key of the link that the row joins.
	Root         string
	URL          string
	Keys         []source.Key
	Title, Notes string
	Tags         []string
	Clicks       int64
	Warnings     []*fault.Phrase
}

// aliasGroup lists the rows that join one row's link.
type aliasGroup struct {
	Rows []int
	Keys int
}

// sharedSettings encodes the settings that an alias inherits from its link. A row can become an
// alias only if its own are the same.
func (r *run) sharedSettings(rec *source.Record) string {
	f := rec.Fields
	return fmt.Sprintf("%d %t %t %t %q %q", cmp.Or(orZero(f.RedirectStatus), link.DefaultStatus), orZero(f.ForwardQuery), orZero(f.ForwardPath),
		orZero(f.Template), cmp.Or(r.Owner, rec.Owner), cmp.Or(r.Team, rec.Team))
}

// needsOwnLink reports whether a row would lose the field by becoming an alias. The exceptions are
// compared by sharedSettings, or carried over or reported by attach.
func needsOwnLink(field link.Field) bool {
	return !slices.Contains([]string{"url", "redirect_status", "forward_query", "forward_path", "title", "notes", "tags"}, field.Name)
}

// planAliases finds the rows that can become aliases, and groups them by the link at the end of
// their chain. It skips Pith's own CSV, which has an aliases column, so each of its rows is a
// separate link.
func (r *run) planAliases(ctx context.Context) error {
	if !r.mayHaveChains || r.file.FromPith() {
		return nil
	}
	err := r.eachRecord(ctx, r.file.Outlines(), func(row int, rec *source.Record) error {
		at, ok := r.nextStep(row, rec)
		if !ok {
			return nil
		}
		separate, err := r.isSeparateLink(ctx, r.places(rec)[0], at)
		if err == nil && !separate {
			r.hasAliases = true
			r.holders.Put(stepEntry+strconv.Itoa(row), []byte(at))
		}
		return err
	})
	if err == nil && r.hasAliases {
		err = r.eachRecord(ctx, r.file.Links(), func(row int, rec *source.Record) error {
			r.join(row, rec)
			return nil
		})
	}
	return cmp.Or(err, r.holders.Err())
}

// nextStep returns the address that a row redirects to, if making the row an alias of it would
// change nothing for visitors.
func (r *run) nextStep(row int, rec *source.Record) (at string, ok bool) {
	if rec.Err != nil || len(rec.Keys) == 0 || !isPlain(rec) || rec.Fields.Sets(needsOwnLink) {
		return "", false
	}
	url := *rec.Fields.URL
	next, ok := r.lookUp(url)
	if !ok || strings.ContainsAny(url, "?#") || next.shared != r.sharedSettings(rec) {
		return "", false
	}
	places := r.places(rec)
	domain, _ := link.SplitAddress(next.address)
	return next.address, len(places) == 1 && places[0].domain == domain && !slices.ContainsFunc(places[0].keys, func(key source.Key) bool {
		return r.holderOf(row, domain, key).row != row
	})
}

// isSeparateLink reports whether a row already exists as its own link. An import never merges two
// links.
func (r *run) isSeparateLink(ctx context.Context, p place, next string) (bool, error) {
	l, err := r.Links.Get(ctx, r.actor, link.Ref{Name: p.keys[0].Name, Domain: p.domain})
	if fault.IsFailure(err) {
		return false, err
	}
	_, nextKey := link.SplitAddress(next)
	return err == nil && !slices.Contains(l.Keys(), nextKey) && slices.ContainsFunc(p.keys, func(key source.Key) bool { return key.Name == l.Key }), nil
}

// join adds a row to the alias group at the end of its chain, unless the row is in a loop or the
// group is full.
func (r *run) join(row int, rec *source.Record) {
	var at string
	root := holder{row: row}
	for steps := 0; ; steps++ {
		next := r.holders.Get(stepEntry + strconv.Itoa(root.row))
		if next == nil {
			break
		} else if steps == link.MaxAliases {
			return
		}
		at = string(next)
		root, _ = r.holder(at)
	}
	if at == "" {
		return
	}
	keys := r.places(rec)[0].keys
	group, _ := recall[aliasGroup](r, groupEntry, root.row)
	if group.Keys += len(keys); root.keys+group.Keys > link.MaxAliases+1 {
		return
	}
	group.Rows = append(group.Rows, row)
	remember(r, groupEntry, root.row, group)
	f := rec.Fields
	remember(r, aliasEntry, row, aliasRow{rec.Line, at, *f.URL, keys, orZero(f.Title), orZero(f.Notes), orZero(f.Tags), orZero(rec.Clicks), rec.Warnings})
}

func remember[T aliasRow | aliasGroup](r *run, kind string, row int, value T) {
	encoded, _ := json.Marshal(value) // both hold only text and numbers
	r.holders.Put(kind+strconv.Itoa(row), encoded)
}

func recall[T aliasRow | aliasGroup](r *run, kind string, row int) (value T, found bool) {
	if !r.hasAliases {
		return value, false
	}
	encoded := r.holders.Get(kind + strconv.Itoa(row))
	if encoded == nil {
		return value, false
	}
	decoded := new(T)
	found = json.Unmarshal(encoded, decoded) == nil
	return *decoded, found
}

// attachAliases attaches the rows in a row's alias group to its links.
func (r *run) attachAliases(row int, links []pending) {
	group, _ := recall[aliasGroup](r, groupEntry, row)
	for _, member := range group.Rows {
		alias, _ := recall[aliasRow](r, aliasEntry, member)
		domain, _ := link.SplitAddress(alias.Root)
		// A failed row has a single entry with no domain, so fall back to the first.
		links[max(0, slices.IndexFunc(links, func(p pending) bool { return p.domain == domain }))].attach(alias)
	}
}

// attach adds an alias's keys and tags to the link, and warns about whatever else the alias loses.
func (p *pending) attach(alias aliasRow) {
	for _, key := range alias.Keys {
		p.Joining = append(p.Joining, key.Name)
	}
	warn := func(loss *fault.Phrase) {
		alias.Warnings = append(alias.Warnings, fault.Phrasef("is an alias of the link on line %d, %s", p.line, loss))
	}
	if alias.Title != "" && alias.Title != orZero(p.Title) {
		warn(fault.Phrasef("so its own title was left out: %.200q", alias.Title))
	}
	if alias.Notes != "" && alias.Notes != orZero(p.Notes) {
		warn(fault.Phrasef("so its own notes were left out: %.200q", alias.Notes))
	}
	if alias.Clicks > 0 {
		warn(fault.Phrasef("which counted the same visitors, so its own total of %d was not added", alias.Clicks))
	}
	for _, tag := range alias.Tags {
		switch tags := orZero(p.Tags); {
		case slices.Contains(tags, tag):
		case len(tags)+len(p.AddTags) < link.MaxTags:
			p.Tags = new(append(slices.Clone(tags), tag))
		default:
			warn(fault.Phrasef("which has no room for its tag %q", tag))
		}
	}
	p.aliasRows = append(p.aliasRows, alias)
}

// accountAliases adds the outcomes of a link's alias rows to the summary.
func (r *run) accountAliases(p *pending, answer linkimport.Result) {
	for _, alias := range p.aliasRows {
		say := r.remarker(alias.Line, alias.Keys, alias.URL)
		var lost []error
		for _, key := range alias.Keys {
			if err := answer.NotJoined[key.Name]; err != nil {
				lost = append(lost, err)
			}
		}
		switch {
		case answer.Err != nil:
			r.summary.Failed++
			say(true, fault.Phrasef("leads to the link on line %d, which did not come in", p.line))
		case len(lost) == len(alias.Keys):
			r.summary.Failed++
			say(true, fault.PhraseOf(lost[0]))
		default:
			r.summary.Aliased++
			reportLosses(say, lost, alias.Warnings)
		}
	}
}
