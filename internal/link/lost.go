package link

import (
	"time"

	"pith/internal/account"
)

// Lose turns a link that a restored backup lacks into a deleted one, and returns the only entry of
// its history, from which it can be restored. Its visits are gone, but what they used of its limit stays used.
func (l *Link) Lose(now time.Time) Event {
	before := l.Snapshot()
	before.Deleted = false
	l.Version++
	l.DeletedAt, l.EndsAt = now, now
	l.Spent += l.FreeClicks
	l.Clicks, l.FreeClicks = 0, 0
	return Event{Version: l.Version, At: now, Actor: account.Operator, Action: DeleteAction, Before: before}
}

// Tombstone returns what reserves the key from now on. The wait for recycling a key that was live
// starts now, since it may have been printed until today.
func (r KeyRecord) Tombstone(now time.Time) KeyRecord {
	t := &Target{Domain: r.Domain, Key: r.Key, Version: r.Version + 1, LinkID: r.LinkID, Owner: r.Owner, Custom: r.Custom, Deleted: true}
	tombstone := KeyRecord{Target: t, RecyclableFrom: r.RecyclableFrom}
	if r.Controls != nil && r.Controls.ForwardPath {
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
