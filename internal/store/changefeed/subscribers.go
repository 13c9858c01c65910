package changefeed

import (
	"cmp"
	"context"

	"pith/internal/lookup/resolve"
	"pith/internal/store/sqldb"
)

// Subscribers say who wants to hear of changes to links. Every lane of the feed has a copy, which a
// change reads when it locks its lane. So it costs no statement while nobody does, and no process
// has a cache to go stale.
type Subscribers int64

// The followers. The numbers are stored.
const (
	Webhooks Subscribers = 1 << iota
	Titles
)

// Wanted reports whether a subscriber wants changes.
type Wanted func(context.Context, sqldb.Session) (bool, error)

// SetSubscriber sets or clears a subscriber in every lane, even a lane that is right already, since
// another process may be about to write an older answer there.
func SetSubscriber(ctx context.Context, db *sqldb.DB, one Subscribers, wanted Wanted) error {
	lanes := make([]int, resolve.Lanes)
	for i := range lanes {
		lanes[i] = i
	}
	return setSubscriber(ctx, db, lanes, one, wanted)
}

// setSubscriber sets or clears a subscriber in some lanes. Each has a transaction of its own: on Galera, one
// that took them all would lose to the other nodes' writes for as long as those went on.
func setSubscriber(ctx context.Context, db *sqldb.DB, lanes []int, one Subscribers, wanted Wanted) error {
	for _, lane := range lanes {
		err := db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
			head, err := sqldb.First(ctx, tx.Session, scanHead, selectHead+tx.ForUpdate(), lane)
			if head == nil {
				return cmp.Or(err, errBadFeed)
			}
			subscribed, err := wanted(ctx, tx.Session)
			if err != nil {
				return err
			}
			if head.Subscribers &^= one; subscribed {
				head.Subscribers |= one
			}
			if _, err := tx.Exec(ctx, "UPDATE feed_lanes SET followers = ? WHERE lane = ?", int64(head.Subscribers), lane); err != nil {
				return err
			}
			return appendTo(ctx, tx, head, nil) // Galera sees no conflict over a row that stays the same
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// SyncSubscriber is follow for the lanes that are wrong, which as a rule are none.
func SyncSubscriber(ctx context.Context, db *sqldb.DB, one Subscribers, wanted Wanted) error {
	subscribed, err := wanted(ctx, db.Reader)
	if err != nil {
		return db.Failure(err)
	}
	wrong := one
	if subscribed {
		wrong = 0
	}
	lanes, err := sqldb.Collect(ctx, db.Reader, sqldb.Scalar[int], "SELECT lane FROM feed_lanes WHERE (followers & ?) = ?", int64(one), int64(wrong))
	if err != nil {
		return db.Failure(err)
	}
	return setSubscriber(ctx, db, lanes, one, wanted)
}
