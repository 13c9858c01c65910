package linkimport

import (
	"context"
	"slices"

	"pith/internal/base/fault"
	"pith/internal/link"
)

// plan decides which of its keys the row can have. It then updates the row's existing link, or prepares a
// new one.
func (b *batch) plan(ctx context.Context, row *pendingRow) error {
	if row.want.Key == "" {
		return b.planKeyless(ctx, row)
	}
	existing := b.existing(row)
	forwards := row.want.TakesPaths() || existing != nil && row.PathControls(existing).TakesPaths()
	var free []string
	takes := link.Takes{}
	// take returns a Conflict if the link cannot have the key.
	take := func(key string) error {
		holder := b.known.Target(link.Address(row.want.Domain, key))
		if holder != nil && !holder.Deleted && existing != nil && holder.LinkID == existing.ID {
			row.Result.Keys = append(row.Result.Keys, key)
			b.recordKey(row, key)
			return nil
		}
		if err := b.checkKey(ctx, row.want, key, holder, forwards); err != nil {
			return err
		}
		b.recordKey(row, key)
		if free = append(free, key); holder != nil {
			takes[key] = holder.Version
		}
		return nil
	}
	for _, key := range row.want.Keys() {
		if err := take(key); fault.Is(err, fault.Conflict) {
			row.Lost = append(row.Lost, err)
		} else if err != nil {
			return err
		}
	}
	if existing == nil && len(free) == 0 {
		return row.Lost[0]
	}
	for _, raw := range row.Joining {
		key, err := importedKey(raw)
		if err == nil {
			err = (&link.Link{Key: key, Settings: row.want.Settings}).CheckWhole()
		}
		if err == nil {
			err = take(key)
		}
		if fault.Is(err, fault.Conflict) || fault.Is(err, fault.Invalid) {
			row.NotJoined[raw] = err
		} else if err != nil {
			return err
		}
	}
	if existing != nil {
		return b.update(ctx, row, existing, free)
	}
	return b.add(ctx, row, free, takes)
}

func (b *batch) planKeyless(ctx context.Context, row *pendingRow) error {
	holder := b.known.holders[row.claim.Hash]
	l := b.known.links[link.ID(holder)]
	switch namesakes, err := b.creation.IsNamesakes(ctx, l, row.want.Owner); {
	case err != nil:
		return err
	case l == nil || namesakes:
	case !l.Deleted() && l.VisibleTo(b.actor):
		return b.update(ctx, row, l, nil)
	case !b.mode.Overwrite:
		return fault.New(fault.Conflict, "", "came in before as %q, and has been deleted or handed over since; to make it again, pass --overwrite", l.Key)
	}
	row.claim.Evict = holder
	return b.add(ctx, row, nil, link.Takes{})
}

// existing returns the link that an earlier import made from the row, or else the link that the row is to
// overwrite. A link that has one of the row's keys only as an alias is not overwritten, since that would
// change where its other keys lead.
func (b *batch) existing(row *pendingRow) (found *link.Link) {
	want, keys := row.want, row.want.Keys()
	for _, key := range keys {
		switch l := b.linkAt(want.Domain, key); {
		case l == nil:
		case l.URL == want.URL, l.URL == row.Copied && l.Key == key:
			return l
		case found == nil && b.mode.Overwrite && slices.Contains(keys, l.Key):
			found = l
		}
	}
	return found
}

// linkAt returns the link that a key leads to, if it is within the actor's reach.
func (b *batch) linkAt(domain, key string) *link.Link {
	if t := b.known.Target(link.Address(domain, key)); t != nil && !t.Deleted {
		if l := b.known.links[t.LinkID]; l != nil && !l.Deleted() && l.VisibleTo(b.actor) {
			return l
		}
	}
	return nil
}

// update adds the free keys to an existing link and notes its new imported total. It changes the link's
// settings only with Overwrite.
func (b *batch) update(ctx context.Context, row *pendingRow, l *link.Link, free []string) error {
	row.ID = l.ID
	changes := func(l *link.Link) link.Fields {
		var f link.Fields
		if b.mode.Overwrite {
			f = row.fieldsFor(l)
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
		_, err = b.Editor.KeyRights.NewCheck(b.actor).Edit(ctx, l, changes(l))
	default:
		_, err = b.Editor.Change(ctx, b.actor, l, changes(l), link.EditAction, change)
	}
	if err != nil {
		return err
	}
	if row.Result.URL = after.URL; after.URL != l.URL {
		row.Was = l.URL
	}
	if row.want.Key == "" {
		row.Result.Keys = []string{l.Key}
	}
	if row.Result.Keys = append(row.Result.Keys, free...); verdict == link.Save {
		row.Status = Updated
	}
	if row.Clicks != nil && !row.OwnClicks && *row.Clicks != l.ImportedClicks {
		row.Status, row.totalOnly, b.clicks[l.ID] = Updated, verdict != link.Save, *row.Clicks
	}
	if other, err := l.Clone().Edit(row.fieldsFor(l), b.creation.Started); !b.mode.Overwrite && (other == link.Save || err != nil) {
		row.Status = Differs
	}
	return nil
}
