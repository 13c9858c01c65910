package sqlstore

import (
	"cmp"
	"context"
	"slices"

	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/webhook"
)

// followers say who wants to hear of changes to links. Every lane of the feed has a copy, which a
// change reads when it locks its lane. So it costs no statement while nobody does, and no process
// has a cache to go stale.
type followers int64

// The followers. The numbers are stored.
const (
	webhooksFollow followers = 1 << iota
	titlesFollow
)

// linkChange is a link before, if it existed, and after.
type linkChange struct {
	old, now *link.Link
	actor    string
}

// fillOutboxes follows announce.
func (tx *transaction) fillOutboxes(ctx context.Context, changes []linkChange) (err error) {
	if tx.receipt.followers&webhooksFollow != 0 {
		err = tx.queueEvents(ctx, changes)
	}
	if tx.receipt.followers&titlesFollow != 0 && err == nil {
		err = tx.queueTitles(ctx, changes)
	}
	return err
}

func (tx *transaction) queueEvents(ctx context.Context, changes []linkChange) error {
	endpoints, err := tx.webhooks(ctx, "")
	if err != nil {
		return err
	}
	var rows [][]value
	now := tx.store.now()
	for _, c := range changes {
		if c.old == nil && c.now.Deleted() {
			continue // an imported tombstone
		}
		event := webhook.ChangeOf(c.old, c.now, c.actor, now)
		for _, e := range endpoints {
			if e.Wants()&event.Kind != 0 {
				rows = append(rows, deliveryRow(webhook.NewDelivery(e.ID, event)))
			}
		}
	}
	_, err = tx.insert(ctx, deliveriesTable(), "", rows...)
	return err
}

// follow sets or clears a follower in some lanes. Each has a transaction of its own: on Galera, one
// that took them all would lose to the other nodes' writes for as long as those went on.
func (s *Store) follow(ctx context.Context, lanes []int, one followers, wanted func(context.Context, session) (bool, error)) error {
	for _, lane := range lanes {
		err := s.write(ctx, func(ctx context.Context, tx *transaction) error {
			head, err := first(ctx, tx.session, scanHead, selectHead+tx.forUpdate, lane)
			if head == nil {
				return cmp.Or(err, errBadFeed)
			}
			follows, err := wanted(ctx, tx.session)
			if err != nil {
				return err
			}
			if head.followers &^= one; follows {
				head.followers |= one
			}
			if _, err := tx.exec(ctx, "UPDATE feed_lanes SET followers = ? WHERE lane = ?", int64(head.followers), lane); err != nil {
				return err
			}
			return tx.appendCommit(ctx, head, nil) // Galera sees no conflict over a row that stays the same
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// correctLanes is follow for the lanes that are wrong, which as a rule are none.
func (s *Store) correctLanes(ctx context.Context, one followers, wanted func(context.Context, session) (bool, error)) error {
	follows, err := wanted(ctx, s.reader)
	if err != nil {
		return s.dialect.failure(err)
	}
	wrong := one
	if follows {
		wrong = 0
	}
	lanes, err := collect(ctx, s.reader, scalar[int], "SELECT lane FROM feed_lanes WHERE (followers & ?) = ?", int64(one), int64(wrong))
	if err != nil {
		return s.dialect.failure(err)
	}
	return s.follow(ctx, lanes, one, wanted)
}

func webhooksWantLinks(ctx context.Context, s session) (bool, error) {
	all, err := s.webhooks(ctx, "")
	return slices.ContainsFunc(all, func(e *webhook.Endpoint) bool { return e.Wants()&webhook.LinkEvents != 0 }), err
}

// followWebhooks goes through every lane, since another process may be about to write an older answer.
func (s *Store) followWebhooks(ctx context.Context) error {
	lanes := make([]int, resolve.Lanes)
	for i := range lanes {
		lanes[i] = i
	}
	return s.follow(ctx, lanes, webhooksFollow, webhooksWantLinks)
}
