package archive

import (
	"context"
	"slices"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// plan holds the rows to write and the remarks to report for one batch.
type plan struct {
	*restoration
	done               bool // an earlier run restored the batch, so nothing is written now
	holders            map[string]*link.Target
	rows               []Row
	unchanged, failed  int64
	remarks, ownerless []remark
}

type remark struct {
	line int
	key  string
	text *fault.Phrase
	lost bool
}

func (r *restoration) plan(ctx context.Context, batch []entry, done bool) (p *plan, err error) {
	var addresses []string
	for _, e := range batch {
		if l := e.Link; l != nil {
			for _, key := range append([]string{l.Key}, l.Aliases...) {
				addresses = append(addresses, link.Address(l.Domain, key))
			}
		} else if e.Tombstone != nil {
			addresses = append(addresses, e.Tombstone.Address())
		}
	}
	p = &plan{restoration: r, done: done}
	if err := r.respellTeams(ctx, batch); err != nil {
		return nil, err
	}
	p.holders, err = r.service.Store.Targets(ctx, addresses)
	for _, e := range batch {
		switch {
		case err != nil:
			return nil, err
		case e.Link != nil:
			err = p.link(ctx, e)
		case e.Tombstone != nil:
			err = p.tombstone(ctx, e)
		case e.LinkID() != nil || r.progress.Exact: // a domain's totals may include links that are not restored
			p.rows = append(p.rows, e.Row)
		}
	}
	return p, err
}

// ours reports whether an ID is in the range reserved for the file.
func (r *restoration) ours(id link.ID) bool {
	return int64(id) > r.progress.LinkShift && int64(id) <= r.progress.LinkShift+r.opening.LinkIDs
}

func (p *plan) link(ctx context.Context, e entry) (err error) {
	l := e.Link.Clone()
	if l.Owner, err = p.ownerFor(ctx, l.Owner); err != nil {
		return err
	}
	if holder := p.holders[link.Address(l.Domain, l.Key)]; l.Deleted() && holder != nil && !p.ours(holder.LinkID) {
		p.unchanged++
		return nil
	}
	var keys []string
	var twin string
	lost := false
	for _, key := range l.Keys() {
		holder := p.holders[link.Address(l.Domain, key)]
		var why *fault.Phrase
		switch {
		case holder == nil:
			if why, err = p.captures(ctx, l.Owner, l.Domain, key); err != nil {
				return err
			}
			if why == nil && p.done {
				text := fault.Phrasef("%q could not come in when this file was first imported; to have it tried afresh, add an empty line to the file", key)
				p.remarks, lost = append(p.remarks, remark{e.line, l.Key, text, true}), true
				continue
			}
		case holder.LinkID == l.ID:
		case holder.Deleted:
			why = fault.Phrasef("%q belongs to a link that was deleted here", key)
		case holder.URL != l.URL:
			why = fault.Phrasef("%q already leads elsewhere here", key)
		default:
			twin = key // the key already leads to the same URL
			continue
		}
		if why == nil {
			keys = append(keys, key)
		} else {
			p.remarks, lost = append(p.remarks, remark{e.line, l.Key, fault.Phrasef("%s, and was left as it is", why), true}), true
		}
	}
	if twin != "" && len(keys) > 0 {
		text := fault.Phrasef("%q leads there already, so %q comes in as a second link, with the file's clicks and a limit of its own", twin, keys[0])
		p.remarks = append(p.remarks, remark{e.line, l.Key, text, false})
	}
	switch {
	case len(keys) > 0 || l.Deleted():
		p.add(e, l, keys)
	case lost:
		p.failed++
	default:
		p.unchanged++
	}
	return nil
}

// add plans to restore a link under keys, which are those of its keys that are available.
func (p *plan) add(e entry, l *link.Link, keys []string) {
	note := func(text *fault.Phrase) {
		p.remarks = append(p.remarks, remark{e.line, e.Link.Key, text, false})
	}
	if len(keys) > 0 {
		if keys[0] != l.Key {
			note(fault.Phrasef("its key is taken, so it comes in under its alias %q", keys[0]))
		}
		l.SetMainKey(keys[0])
		l.Aliases = slices.Clone(keys[1:])
	}
	if e.withheld && !l.Deleted() {
		note(fault.Phrasef("the export does not have its password, so it comes in disabled; set one, and enable it"))
	}
	if l.Owner != e.Link.Owner {
		text := fault.Phrasef("there is no user %.70q here, so it goes to %s", e.Link.Owner, l.Owner)
		p.ownerless = append(p.ownerless, remark{e.line, e.Link.Key, text, false})
	}
	for _, key := range keys {
		p.holders[link.Address(l.Domain, key)] = l.Record(key, l.CreatedAt).Target
	}
	row := Row{Link: l}
	if !p.progress.Exact {
		row.Scheme = p.service.Links.RestoredSchemeOf(l)
	}
	p.rows = append(p.rows, row)
}

// tombstone plans to restore a tombstone. It skips a key that already exists, which is reserved
// anyway.
func (p *plan) tombstone(ctx context.Context, e entry) (err error) {
	t, row := e.Tombstone, e.Row
	if t.Owner, err = p.ownerFor(ctx, t.Owner); err != nil || p.holders[t.Address()] != nil {
		return err
	}
	if why, err := p.captures(ctx, t.Owner, t.Domain, t.Key); why != nil || err != nil {
		return err
	}
	if !p.progress.Exact {
		if row.Scheme = link.RestoredScheme; t.Custom {
			row.Scheme = link.ForeignScheme
		}
	}
	p.holders[t.Address()], p.rows = t.Target, append(p.rows, row)
	return nil
}

// captures returns why a free key cannot be restored if it would take another owner's visits, or
// else nil.
func (p *plan) captures(ctx context.Context, owner, domain, key string) (why *fault.Phrase, err error) {
	if p.progress.Exact {
		return nil, nil
	}
	err = p.service.Links.RefuseCapture(ctx, owner, domain, key, p.ours)
	if fault.Is(err, fault.Conflict) {
		return fault.From(err).Reason(), nil
	}
	return nil, err
}

// ownerFor returns the owner for a restored link. If name has no account here, that is the
// importing user, since the link would otherwise pass to whoever gets the name next. A whole
// instance's export includes its users, so its owners are kept.
func (r *restoration) ownerFor(ctx context.Context, name string) (string, error) {
	if r.opening.Whole || name == account.Public {
		return name, nil
	}
	if r.owners[name] == "" {
		u, err := account.Owner(ctx, r.service.Store.Accounts(), name)
		if err != nil {
			return "", err
		}
		if r.owners[name] = r.actor.Owner; u != nil {
			r.owners[name] = u.Name
		}
	}
	return r.owners[name], nil
}
