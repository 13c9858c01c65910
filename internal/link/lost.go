package link

import (
	"time"

	"pith/internal/account"
)

// MarkLost marks as deleted a link that is missing from a restored backup. It returns the link's only
// history entry, from which the link can be restored. The link's visits are gone, but still count
// against its click limit.
func (l *Link) MarkLost(now time.Time) Event {
	before := l.Snapshot()
	before.Deleted = false
	l.Version++
	l.DeletedAt, l.EndsAt = now, now
	l.Spent += l.FreeClicks
	l.Clicks, l.FreeClicks = 0, 0
	return Event{Version: l.Version, At: now, Actor: account.Operator, Action: DeleteAction, Before: before}
}

// Tombstone returns the record that keeps the key reserved. If the key was live, the wait for
// recycling starts now, since the key may have been printed until today.
func (r KeyRecord) Tombstone(now time.Time) KeyRecord {
	t := &Target{Domain: r.Domain, Key: r.Key, Version: r.Version + 1, LinkID: r.LinkID, Owner: r.Owner, Custom: r.Custom, Deleted: true}
	tombstone := KeyRecord{Target: t, RecyclableFrom: r.RecyclableFrom}
	if r.Controls.TakesPaths() {
		t.Controls = &Controls{ForwardPath: true}
	}
	if !r.Deleted && !r.Custom {
		tombstone.RecyclableFrom = now
	}
	if r.TakenDown() {
		tombstone.TakeDown()
	}
	return tombstone
}
