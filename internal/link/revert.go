package link

import (
	"bytes"
	"slices"
	"time"

	"pith/internal/account"
)

// ChangedLink is a link of a change, with what has become of it.
type ChangedLink struct {
	ChangeEntry
	// Now is nil if the link has been purged.
	Now *Link
	// Before is nil if the change created the link. After is the link as the change left it, with the title
	// if that was fetched straight afterwards.
	Before, After *Snapshot
	// Since is the action of the latest event after the change, other than the fetch of a title, or "".
	Since Action
	// TitleFetched means that a title has been fetched since the change, and that only undos have followed.
	TitleFetched bool
}

// Size is about the bytes that a link that has not been purged takes in memory, with its snapshots.
func (c ChangedLink) Size() (size int) {
	if c.Before != nil {
		size = c.Before.Size()
	}
	return size + c.Now.Size() + c.After.Size()
}

// Action says whether the change created, deleted, restored or edited the link.
func (c ChangedLink) Action() Action {
	switch {
	case c.Before == nil:
		return CreateAction
	case c.After.Deleted && !c.Before.Deleted:
		return DeleteAction
	case c.Before.Deleted && !c.After.Deleted:
		return RestoreAction
	}
	return EditAction
}

// Edited reports whether the link has been edited since the change, and not put back by an undo.
func (c ChangedLink) Edited() bool {
	if c.Since != UndoAction {
		return c.Since != ""
	}
	// An undo may take the aliases that the change added away first, and the rest in a second step.
	after := *c.After
	after.Aliases = Amend(after.Aliases, nil, Amend(after.Aliases, nil, slices.Concat(c.Now.Aliases, c.KeysBefore())))
	return !c.isAs(&after)
}

// KeysBefore returns the keys that led to the link before the change.
func (c ChangedLink) KeysBefore() []string {
	if c.Before == nil || c.Before.Deleted {
		return nil
	}
	return c.Before.Link().Keys()
}

// IsBack reports whether an undo has nothing to do for the link.
func (c ChangedLink) IsBack() bool {
	if c.Before == nil {
		return c.Now.Deleted()
	}
	return c.isAs(c.Before)
}

// isAs reports whether the link is as it was at the snapshot. A title that was fetched is nobody's edit.
func (c ChangedLink) isAs(s *Snapshot) bool {
	then := c.withHeir(*s)
	if c.TitleFetched && s.Title == "" {
		then.Title = c.Now.Title
	}
	return c.Now.is(&then)
}

// withHeir returns s with the link's present owner in place of one who has been removed.
func (c ChangedLink) withHeir(s Snapshot) Snapshot {
	if s.Owner == account.Removed {
		s.Owner = c.Now.Owner
	}
	return s
}

// Former returns what an undo makes of the link.
func (c ChangedLink) Former() *Snapshot {
	if c.Before == nil {
		deleted := c.Now.Snapshot()
		deleted.Deleted = true
		return deleted
	}
	former := c.withHeir(*c.Before)
	if c.TitleFetched && former.Title == "" && former.URL == c.Now.URL { // nothing would fetch it again
		former.Title = c.Now.Title
	}
	return &former
}

// is reports whether l is as it was at the snapshot, whatever its version.
func (l *Link) is(s *Snapshot) bool {
	then := s.Link()
	if then.Version = l.Version; s.Deleted {
		then.DeletedAt = time.Unix(1, 0) // only whether it is deleted is compared
	}
	return l.hasSnapshotOf(then)
}

// Revert makes l exactly as it was at the snapshot, and says whether there is a change to save. Unlike a
// restore, it takes away the keys that l has gained since.
func (l *Link) Revert(s *Snapshot, now time.Time) Verdict {
	if l.is(s) {
		return Keep
	}
	before := *l
	l.SetMainKey(s.Key)
	l.Aliases, l.Title, l.Notes, l.Owner, l.Team, l.Settings = s.Aliases, s.Title, s.Notes, s.Owner, s.Team, s.Settings
	if l.Scope != "" && (l.Key != before.Key || !bytes.Equal(l.Identity(), before.Identity())) {
		l.leaveScope()
	}
	switch {
	case s.Deleted:
		l.Delete(now)
	case before.Deleted() || !l.lastUse().Equal(before.lastUse()):
		l.DeletedAt = time.Time{}
		l.restartEnding(now)
	}
	return Save
}

// Reverting returns what the key checks need to know of l.Revert(s): the keys that l would gain, and its settings.
func (s *Snapshot) Reverting(l *Link) Fields {
	if s.Deleted {
		return Fields{}
	}
	then, has := s.Link(), l.Keys()
	f := then.fields()
	f.AddAliases = slices.DeleteFunc(then.Keys(), func(key string) bool { return slices.Contains(has, key) })
	if len(f.AddAliases) > 0 && f.AddAliases[0] == s.Key {
		f.Rename, f.AddAliases = &s.Key, f.AddAliases[1:]
	}
	return f
}
