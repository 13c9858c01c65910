package archive

import (
	"pith/internal/account"
	"pith/internal/link"
)

// oldTakedowns finds the takedowns in a file of format 1, which shows them only in its histories. A
// link comes before its history, so the first pass finds the takedowns and the second marks them.
type oldTakedowns struct {
	found  link.Takedowns
	admins link.Set
}

func (o *oldTakedowns) learn(file *reader, row Row) {
	if file.version > 1 || row.Change == nil {
		return
	}
	if o.found == nil { // the users come before every link
		o.found, o.admins = link.Takedowns{}, link.Set{}
		for _, u := range file.Users {
			o.admins[u.Name] = u.Role == account.AdminRole
		}
	}
	o.found.Replay(row.Change.Link, row.Change.Event, o.admins)
}

// mark sets the takedown on a link or tombstone. Rows must come in file order, before their IDs are
// shifted.
func (o *oldTakedowns) mark(file *reader, row Row) {
	switch l, t := row.Link, row.Tombstone; {
	case l != nil && o.found[l.ID]:
		// Use the file's own flag: a withheld password also sets l.Disabled.
		if l.Deleted() || file.disabled {
			l.TakenDown = true
		} else {
			delete(o.found, l.ID)
		}
	case t != nil && o.found[t.LinkID]:
		t.TakeDown()
	}
}
