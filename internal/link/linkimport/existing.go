package linkimport

import (
	"context"
	"slices"

	"pith/internal/base/fault"
	"pith/internal/link"
)

// plan decides whether the link is here already, and which of its keys it can have.
func (b *batch) plan(ctx context.Context, a *pendingRow) error {
	if a.want.Key == "" {
		return b.planKeyless(ctx, a)
	}
	existing := b.existing(a)
	forwards := a.want.ForwardPath || existing != nil && existing.ForwardPath && a.ForwardPath == nil
	var free []string
	takes := link.Takes{}
	// take returns a Conflict if the link cannot have the key.
	take := func(key string) error {
		holder := b.known.targets[link.Address(a.want.Domain, key)]
		if holder != nil && !holder.Deleted && existing != nil && holder.LinkID == existing.ID {
			a.Result.Keys = append(a.Result.Keys, key)
			b.noteKey(a, key)
			return nil
		}
		if err := b.mayHave(ctx, a.want, key, holder, forwards); err != nil {
			return err
		}
		b.noteKey(a, key)
		if free = append(free, key); holder != nil {
			takes[key] = holder.Version
		}
		return nil
	}
	for _, key := range a.want.Keys() {
		if err := take(key); fault.Is(err, fault.Conflict) {
			a.Lost = append(a.Lost, err)
		} else if err != nil {
			return err
		}
	}
	if existing == nil && len(free) == 0 {
		return a.Lost[0]
	}
	for _, raw := range a.Joining {
		key, err := importedKey(raw)
		if err == nil {
			err = (&link.Link{Key: key, Settings: a.want.Settings}).CheckWhole()
		}
		if err == nil {
			err = take(key)
		}
		if fault.Is(err, fault.Conflict) || fault.Is(err, fault.Invalid) {
			a.NotJoined[raw] = err
		} else if err != nil {
			return err
		}
	}
	if existing != nil {
		return b.update(ctx, a, existing, free)
	}
	return b.add(ctx, a, free, takes)
}

func (b *batch) planKeyless(ctx context.Context, a *pendingRow) error {
	holder := b.known.holders[a.claim.Hash]
	switch l := b.known.links[link.ID(holder)]; {
	case l != nil && !l.Deleted() && l.VisibleTo(b.actor):
		return b.update(ctx, a, l, nil)
	case l != nil && !b.mode.Overwrite:
		return fault.New(fault.Conflict, "", "came in before as %q, and has been deleted or handed over since; to make it again, pass --overwrite", l.Key)
	}
	a.claim.Evict = holder
	return b.add(ctx, a, nil, link.Takes{})
}

// existing returns the link that an earlier import made of the pendingRow, or else the one that it is to
// overwrite. That is never one that holds a key only as an alias: its other keys would change too.
func (b *batch) existing(a *pendingRow) (found *link.Link) {
	want, keys := a.want, a.want.Keys()
	for _, key := range keys {
		switch l := b.linkAt(want.Domain, key); {
		case l == nil:
		case l.URL == want.URL, l.URL == a.Copied && l.Key == key:
			return l
		case found == nil && b.mode.Overwrite && slices.Contains(keys, l.Key):
			found = l
		}
	}
	return found
}

// linkAt returns the link that a key leads to, if it is within the actor's reach.
func (b *batch) linkAt(domain, key string) *link.Link {
	if t := b.known.targets[link.Address(domain, key)]; t != nil && !t.Deleted {
		if l := b.known.links[t.LinkID]; l != nil && !l.Deleted() && l.VisibleTo(b.actor) {
			return l
		}
	}
	return nil
}

// update gives a link that is here the keys that it lacks and the new total, and its settings only if asked.
func (b *batch) update(ctx context.Context, a *pendingRow, l *link.Link, free []string) error {
	a.ID = l.ID
	changes := func(l *link.Link) link.Fields {
		var f link.Fields
		if b.mode.Overwrite {
			f = a.fieldsFor(l)
		}
		f.AddAliases = free
		return f
	}
	change := func(l *link.Link) (link.Verdict, error) {
		if l.Deleted() {
			return link.Keep, link.Ref{Name: l.Key}.Deleted(l.TakenDown)
		}
		return l.Edit(changes(l), b.Now())
	}
	after := l.Clone()
	verdict, err := link.Permitted(b.actor, change)(after)
	switch {
	case verdict != link.Save || err != nil:
	case b.mode.DryRun:
		_, err = b.Editor.KeyRights.CheckEdit(ctx, b.actor, l, changes(l))
	default:
		_, err = b.Editor.Change(ctx, b.actor, l, changes(l), link.EditAction, change)
	}
	if err != nil {
		return err
	}
	if a.Result.URL = after.URL; after.URL != l.URL {
		a.Was = l.URL
	}
	if a.want.Key == "" {
		a.Result.Keys = []string{l.Key}
	}
	if a.Result.Keys = append(a.Result.Keys, free...); verdict == link.Save {
		a.Status = Updated
	}
	if a.Clicks != nil && !a.OwnClicks && *a.Clicks != l.ImportedClicks {
		a.Status, a.totalOnly, b.clicks[l.ID] = Updated, verdict != link.Save, *a.Clicks
	}
	if other, err := l.Clone().Edit(a.fieldsFor(l), b.creation.Started); !b.mode.Overwrite && (other == link.Save || err != nil) {
		a.Status = Differs
	}
	return nil
}
