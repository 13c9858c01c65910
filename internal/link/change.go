package link

import (
	"bytes"
	"time"

	"pith/internal/account"
	"pith/internal/base/fault"
)

// Edit applies cleaned fields to l, and says whether there is a change to save.
func (l *Link) Edit(fields Fields, now time.Time) (Verdict, error) {
	before := l.Clone()
	if err := fields.Apply(l, now); err != nil {
		return Keep, err
	}
	if l.hasSnapshotOf(before) {
		return Keep, nil
	}
	if l.Scope != "" && !bytes.Equal(l.Identity(), before.Identity()) {
		l.leaveScope()
	}
	return Save, nil
}

// EditOrRestore is Edit that also brings the link back if it is deleted.
func (l *Link) EditOrRestore(fields Fields, now time.Time) (Verdict, error) {
	wasDeleted := l.Deleted()
	l.DeletedAt = time.Time{}
	verdict, err := l.Edit(fields, now)
	if wasDeleted && err == nil {
		l.restartEnding(now)
		return Save, nil
	}
	return verdict, err
}

// Delete marks l as deleted, and says whether there is a change to save.
func (l *Link) Delete(now time.Time) Verdict {
	if l.Deleted() {
		return Keep
	}
	l.DeletedAt = now
	if l.EndsAt.IsZero() || l.EndsAt.After(now) {
		l.EndsAt = now
	}
	return Save
}

// VisibleTo reports whether the link is within the actor's reach.
func (l *Link) VisibleTo(actor account.Actor) bool { return actor.Reaches(l.Owner, l.Team, l.Domain) }

// Permitted wraps change in the permission checks, so that the checks see the link as it is under
// the lock.
func Permitted(actor account.Actor, change func(*Link) (Verdict, error)) func(*Link) (Verdict, error) {
	return func(l *Link) (Verdict, error) {
		if !l.VisibleTo(actor) {
			return Keep, Ref{Name: l.Key}.NotFound()
		}
		before := *l
		verdict, err := change(l)
		if err == nil {
			err = l.checkTakedown(actor, &before)
		}
		switch {
		case err != nil:
			return Keep, err
		case !actor.Manages(before.Owner) && (l.Owner != before.Owner || l.Team != before.Team || verdict == Erase):
			return Keep, fault.New(fault.Forbidden, "team", "only the link's owner or an admin can change whom it is shared with, or purge it")
		case verdict == Keep && l.TakenDown != before.TakenDown:
			return Save, nil
		}
		return verdict, nil
	}
}
