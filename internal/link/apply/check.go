package apply

import (
	"context"
	"math"
	"slices"
	"strings"

	"pith/internal/account"
	"pith/internal/account/passhash"
	"pith/internal/base/fault"
	"pith/internal/base/yield"
	"pith/internal/link"
	"pith/internal/link/create"
	"pith/internal/link/edit"
)

const (
	// maxComparisons bounds the work of checking passwords, each of which is slow on purpose.
	maxComparisons = 200
	// titleEvents is how far back a link's history is searched for who set its title.
	titleEvents = 20
)

// checkEntries validates each entry, and works out what its link will be.
func (p *plan) checkEntries(ctx context.Context) error {
	task := yield.From(ctx)
	for _, it := range p.valid() {
		task.Yield()
		err := p.addSetTag(it)
		if err == nil && it.link != nil {
			err = p.checkEdit(ctx, it)
		}
		if err := it.fail(err); err != nil {
			return err
		}
	}
	rows := p.Creator.NewRows(p.actor)
	for items := range slices.Chunk(p.creations(), link.MaxBatch) {
		results, err := rows.Check(ctx, p.requestsOf(items), false)
		for i := 0; i < len(results) && err == nil; i++ {
			items[i].after, items[i].changes, err = results[i].Link, true, items[i].fail(results[i].Err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) creations() []*item {
	return slices.DeleteFunc(p.valid(), func(it *item) bool { return it.link != nil })
}

func (p *plan) requestsOf(items []*item) []create.Request {
	requests := make([]create.Request, len(items))
	for i, it := range items {
		requests[i] = create.Request{Fields: it.Fields, Domain: p.Creator.Domains.HostOf(it.domain), Key: it.Key}
	}
	return requests
}

func (p *plan) addSetTag(it *item) error {
	var tags []string
	if it.Tags != nil {
		tags = *it.Tags
	}
	for _, tag := range tags {
		if tag = strings.TrimSpace(tag); strings.HasPrefix(tag, TagPrefix) && tag != p.tag {
			return fault.Bad("tags", "%.80q would put the link in another set too", tag)
		}
	}
	it.Tags = new(append(slices.Clone(tags), p.tag))
	return nil
}

func (p *plan) checkEdit(ctx context.Context, it *item) (err error) {
	l := it.link
	if err := p.checkOwner(ctx, it); err != nil {
		return err
	}
	f := it.ClearingTheRest().Exempting(l)
	f.Rename = &it.Key
	if same, err := p.hasPassword(ctx, l, *f.Password); err != nil {
		return err
	} else if same {
		f.Password = nil
	}
	if it.fields, err = p.validation.Clean(ctx, f); err != nil {
		return err
	}
	if err := p.simulate(it); err != nil || it.Title != nil || l.Title == "" || it.after.URL != l.URL {
		return err
	}
	if fetched, err := p.titleWasFetched(ctx, l); err != nil || !fetched {
		return err
	}
	it.fields.Title = nil
	return p.simulate(it)
}

// simulate makes the item's edit on a copy of its link.
func (p *plan) simulate(it *item) error {
	l := it.link
	it.after = l.Clone()
	verdict, err := link.Permitted(p.actor, p.changeOf(it))(it.after)
	if it.changes = verdict == link.Save; err == nil && l.TakenDown && !it.after.TakenDown {
		return fault.New(fault.Forbidden, "", "an admin took %q down; list it with disabled: true, or lift the takedown first", l.Key)
	}
	return err
}

// checkOwner keeps an admin from overwriting a member's link unawares. The member may have a set of the same
// name, and would still control the link.
func (p *plan) checkOwner(ctx context.Context, it *item) error {
	l := it.link
	if l.Owner == p.actor.Owner || it.Owner != nil || l.Team != "" && it.Team != nil {
		return nil
	}
	if _, known := p.admins[l.Owner]; !known {
		u, err := account.Owner(ctx, p.Creator.Validator.People, l.Owner)
		if err != nil {
			return err
		}
		p.admins[l.Owner] = u != nil && u.Role == account.AdminRole
	}
	if p.admins[l.Owner] {
		return nil
	}
	return fault.New(fault.Conflict, "key", "%q belongs to %s; if that link is meant, list it with its owner or its team", l.Key, l.Owner)
}

// changeOf returns the edit that makes a link as the item has it.
func (p *plan) changeOf(it *item) func(*link.Link) (link.Verdict, error) {
	return func(l *link.Link) (link.Verdict, error) { return l.EditOrRestore(it.fields, p.Now()) }
}

// hasPassword reports whether l has that password already. Hashing it again would look like a change.
func (p *plan) hasPassword(ctx context.Context, l *link.Link, password string) (same bool, err error) {
	if l.PasswordHash == "" || password == "" || len(password) > 4*passhash.MaxLength {
		return false, nil
	}
	if p.passwords.Pairs() <= maxComparisons {
		same, err = p.passwords.Matches(ctx, l.PasswordHash, password)
	}
	if p.passwords.Pairs() > maxComparisons {
		return false, fault.Bad("password", "a set can hold at most %d passwords that were set apart from each other", maxComparisons)
	}
	return same, err
}

// titleWasFetched reports whether the link's title came from its page, and so was never in the list.
func (p *plan) titleWasFetched(ctx context.Context, l *link.Link) (bool, error) {
	events, err := p.Store.Events(ctx, l.ID, 0, math.MaxInt64, false, titleEvents)
	i := slices.IndexFunc(events, func(e link.Event) bool { return e.Before.Title != l.Title })
	return i >= 0 && events[i].Actor == link.TitleFetcher, err
}

// checkSteps makes the checks that an edit makes of its keys, leaving out those that checkKeys has settled.
func (p *plan) checkSteps(ctx context.Context) error {
	edits := slices.DeleteFunc(p.valid(), func(it *item) bool { return it.link == nil || !it.changes })
	for items := range slices.Chunk(edits, edit.ChunkSize) {
		steps := make([]edit.Step, len(items))
		for i, it := range items {
			steps[i] = p.stepOf(it)
			steps[i].Fields.Rename, steps[i].Fields.Aliases = nil, new(link.Amend(it.after.Keys(), nil, it.taken))
		}
		outcomes, err := p.Editor.TryAll(ctx, p.actor, steps)
		for i := 0; i < len(outcomes) && err == nil; i++ {
			err = items[i].fail(outcomes[i].Refusal)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) stepOf(it *item) edit.Step {
	return edit.Step{Link: it.link, Fields: it.fields, Change: p.changeOf(it)}
}
