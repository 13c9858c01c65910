package link

import (
	"crypto/rand"
	"strings"
	"time"

	"pith/internal/account"
	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

// ChangeID names a Change. It is random, so that an ID from before a restore, or from another
// instance, never names a different change.
type ChangeID string

const changeIDLength = 12

// Valid reports whether NewChange could have made the ID.
func (id ChangeID) Valid() bool {
	return len(id) == changeIDLength && strings.Trim(string(id), "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// Change is the record of one request that changed many links, which lets it be undone as a whole. It holds
// no text of any link, since it outlasts a purge: what the links were is in their histories.
type Change struct {
	ID           ChangeID
	At           time.Time
	Actor, Token string
	Action       Action
	// Undoes is the change that an undo took back. UndoneBy is the undo of this change, unless that was
	// taken back in turn.
	Undoes, UndoneBy ChangeID
	Links            int64
	// Finished is false while the request runs, and after it was interrupted.
	Finished bool
	// Entry is the request's entry in the audit log, to which the store adds each chunk's links. It is
	// not part of the record.
	Entry audit.Entry
}

// NewChange begins a change. The store writes its record together with its first link, so a request that
// changes nothing leaves none.
func NewChange(actor account.Actor, action Action, now time.Time) *Change {
	c := &Change{ID: ChangeID(strings.ToLower(rand.Text()[:changeIDLength])), At: now, Actor: actor.Owner, Token: actor.TokenName, Action: action}
	c.Begin(actor, now)
	return c
}

// Begin gives the change the audit entry of a request that starts it, or carries it on.
func (c *Change) Begin(actor account.Actor, now time.Time) {
	action := audit.Action(audit.BulkEdit.Group() + "." + string(c.Action))
	if c.Action == ImportAction {
		action = audit.ImportLinks
	}
	c.Entry = actor.Did(action).On(string(c.ID)).From(now)
}

// NewIrreversibleChange begins a change that cannot be undone, such as a purge. It has no ID and no record, but
// only an entry in the audit log.
func NewIrreversibleChange(actor account.Actor, action audit.Action, now time.Time) *Change {
	return &Change{Entry: actor.Did(action).From(now)}
}

// MayAddLinks reports whether the change can have created links or brought them back, which an undo deletes.
func (c *Change) MayAddLinks() bool {
	return c.Action == RestoreAction || c.Action == ApplyAction || c.Action == ImportAction || c.Action == UndoAction
}

// ChangeEntry says that a change took a link from one version to another. From is 0 if it created the link.
type ChangeEntry struct {
	Change   ChangeID
	Link     ID
	From, To int64
}

// ChangeQuery asks for a page of changes, newest first.
type ChangeQuery struct {
	// Actor is "" for everybody's.
	Actor string
	// After is the last change of the page before, or nil.
	After *Change
	Limit int
}

// Interrupted adds to the error that stopped a change how many links it had changed, if any, and what to do
// next. id is "" if the change cannot be undone.
func Interrupted(err error, changed int64, id ChangeID) error {
	if err == nil || changed == 0 {
		return err
	}
	f := fault.From(err)
	if id == "" {
		return f.Saying(fault.Phrasef("stopped after changing %d links, and can be run again to finish: %s", changed, f.Reason()))
	}
	return f.Saying(fault.Phrasef("stopped after changing %d links, and can be run again to finish, or undone as change %s: %s", changed, id, f.Reason()))
}
