package apply

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"pith/internal/account"
	"pith/internal/account/passhash"
	"pith/internal/base/fault"
	"pith/internal/key/keytext"
	"pith/internal/link"
)

// linksAtOnce is how many links are read at a time, so that the limit on their size holds.
const linksAtOnce = 100

// plan is one call of Apply.
type plan struct {
	*Applier
	Request
	actor      account.Actor
	tag        string
	validation link.Validation
	items      []*item

	// members are the set's links, in the order of their keys. links has those, and the others that a listed key names.
	members   []*link.Link
	links     map[link.ID]*link.Link
	heldBytes int
	// holders has the listed keys that were ever used, by address.
	holders map[string]*link.Target
	// listed has the item of each link that is in the list.
	listed map[link.ID]*item
	pruned map[link.ID]bool
	// released has, for each link, the keys that it gives up to another.
	released  map[link.ID][]string
	passwords passhash.Comparer
	admins    map[string]bool // whether each owner seen so far is an admin
}

// item is an entry, and what is planned for it.
type item struct {
	*Entry
	domain string
	// keys has the main key first.
	keys []string
	// link is nil if the entry is to be created. after is the link as it will be.
	link, after *link.Link
	// fields are the cleaned edit of link, and changes says whether that changes it.
	fields  link.Fields
	changes bool
	// taken are the keys that another link must give up first.
	taken []string
}

func (it *item) address(key string) string { return link.Address(it.domain, key) }

// fail notes err as the item's, unless it is no fault of the entry.
func (it *item) fail(err error) error {
	if fault.IsFailure(err) {
		return err
	}
	if it.Err == nil {
		it.Err = err
	}
	return nil
}

func (s *Applier) newPlan(ctx context.Context, actor account.Actor, r Request) (p *plan, err error) {
	p = &plan{
		Applier: s, Request: r, actor: actor, links: map[link.ID]*link.Link{}, holders: map[string]*link.Target{},
		listed: map[link.ID]*item{}, pruned: map[link.ID]bool{}, released: map[link.ID][]string{}, passwords: s.Creator.Validator.Hasher.NewComparer(),
		admins: map[string]bool{account.Operator: true},
	}
	if err := actor.Need(account.Write); err != nil {
		return nil, err
	}
	if p.tag, err = tagOf(r.Set); err != nil {
		return nil, err
	}
	for i := range r.Entries {
		p.items = append(p.items, &item{Entry: &r.Entries[i]})
	}
	p.validation, err = s.Creator.Validator.Begin(ctx, actor)
	return p, err
}

// valid returns the items in which no fault has been found so far.
func (p *plan) valid() []*item {
	return slices.DeleteFunc(slices.Clone(p.items), func(it *item) bool { return it.Err != nil })
}

func (p *plan) failures() error {
	var all fault.Rows
	for _, it := range p.items {
		if it.Err != nil {
			all.Add(it.Line, it.Err)
		}
	}
	return all.Err(fault.Phrasef("nothing was changed"))
}

func (p *plan) hold(links []*link.Link) error {
	for _, l := range links {
		if p.links[l.ID], p.heldBytes = l, p.heldBytes+l.Size(); p.heldBytes > maxHeldBytes {
			return errTooLarge(fault.Phrasef("%d MiB of links", maxHeldBytes>>20))
		}
	}
	return nil
}

func (p *plan) readSet(ctx context.Context) error {
	for cursor, more := "", true; more; more = cursor != "" {
		links, next, err := p.Finder.List(ctx, p.actor, link.Filter{Tags: []string{p.tag}}, "", cursor, link.MaxPage)
		if err == nil {
			err = p.hold(links)
		}
		if err != nil {
			return err
		}
		if p.members, cursor = append(p.members, links...), next; len(p.members) > maxMembers {
			return errTooLarge(fault.Phrasef("%d links", maxMembers))
		}
	}
	slices.SortFunc(p.members, func(a, b *link.Link) int { return strings.Compare(a.Key, b.Key) })
	return nil
}

// readKeys finds out what each listed key leads to.
func (p *plan) readKeys(ctx context.Context) error {
	lines := map[string]int{}
	var addresses []string
	for _, it := range p.valid() {
		if err := it.fail(p.nameKeys(ctx, it)); err != nil {
			return err
		}
		for i, key := range it.keys {
			address := it.address(key)
			if line, twice := lines[address]; twice && it.Err == nil {
				it.Err = fault.Bad(fieldOf(i), "%.140q is also a key of the link on line %d", key, line)
			} else if keytext.Storable(key) {
				lines[address], addresses = it.Line, append(addresses, address)
			}
		}
	}
	for some := range slices.Chunk(addresses, linksAtOnce) {
		targets, err := p.Store.Targets(ctx, some)
		if err != nil {
			return err
		}
		var unread []link.ID
		for address, t := range targets {
			if t.URL, p.holders[address] = "", t; p.links[t.LinkID] == nil {
				unread = append(unread, t.LinkID)
			}
		}
		links, err := p.Store.Links(ctx, unread)
		if err == nil {
			err = p.hold(slices.DeleteFunc(links, func(l *link.Link) bool { return !l.VisibleTo(p.actor) }))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) nameKeys(ctx context.Context, it *item) (err error) {
	switch {
	case it.Key == "":
		return fault.Bad("key", "is required, since it says which link this is")
	case it.URL == nil:
		return fault.Bad("url", "is required")
	case it.Aliases != nil && len(*it.Aliases) > link.MaxAliases:
		return fault.Bad("aliases", "a link can have at most %d", link.MaxAliases)
	}
	it.keys = []string{norm.NFC.String(it.Key)}
	if it.Aliases != nil {
		for _, alias := range *it.Aliases {
			it.keys = link.Amend(it.keys, []string{norm.NFC.String(alias)}, nil)
		}
	}
	if it.domain, err = p.Creator.Domains.DomainOfKeyAmong(ctx, p.validation.Domains, p.actor, it.Domain, it.keys...); err != nil {
		it.keys = nil
	}
	return err
}

// fieldOf names the field that holds one of an item's keys.
func fieldOf(index int) string {
	if index == 0 {
		return "key"
	}
	return "aliases"
}
