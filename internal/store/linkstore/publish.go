package linkstore

import (
	"context"
	"time"
	"unicode/utf8"

	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/changefeed"
	"pith/internal/store/sqldb"
	"pith/internal/store/webhookstore"
	"pith/internal/webhook"
)

// ChangeSet gathers what a transaction has done to keys.
type ChangeSet struct {
	Keys      []resolve.Change
	links     []linkChange
	spellings spellingSet
	Counts    map[link.KeyCount]int64
}

func (n *ChangeSet) keyChanged(l *link.Link, key string) {
	n.Keys = append(n.Keys, resolve.Change{Key: link.Address(l.Domain, key), Version: l.Version})
}

// AddSpelling notes a new key, which Publish lists in key_spellings if it belongs there.
func (n *ChangeSet) AddSpelling(t *link.Target) { n.spellings.add(t) }

// CountKey adds a new key to the counts by scheme and length.
func (n *ChangeSet) CountKey(scheme, key string) {
	if n.Counts == nil {
		n.Counts = map[link.KeyCount]int64{}
	}
	n.Counts[link.KeyCount{Scheme: scheme, Length: utf8.RuneCountInString(key)}]++
}

// Publish ends a transaction: it marks new limits, lists spellings, appends to the feed, fills the
// outboxes, and adds to the census.
func Publish(ctx context.Context, tx *sqldb.Tx, n ChangeSet) error {
	if err := markNewLimits(ctx, tx, n.links); err != nil {
		return err
	}
	lists, err := listSpellings(ctx, tx.Session, n.spellings)
	if err != nil {
		return err
	}
	head, err := changefeed.Append(ctx, tx, append(n.Keys, lists...))
	if err == nil && head.Subscribers&changefeed.Webhooks != 0 {
		err = webhookstore.Enqueue(ctx, tx, eventsOf(n.links, tx.Now()))
	}
	if err == nil && head.Subscribers&changefeed.Titles != 0 {
		err = queueTitles(ctx, tx, n.links)
	}
	if err != nil {
		return err
	}
	var counts [][]sqldb.Value
	for kind, keys := range n.Counts {
		counts = append(counts, []sqldb.Value{head.Lane, kind.Scheme, kind.Length, keys})
	}
	t := sqldb.Table{Name: "key_counts", Key: "lane, scheme, key_length", Columns: "lane, scheme, key_length, total"}
	_, err = tx.Insert(ctx, t, tx.Upsert(t, "total = {old.total} + {new.total}"), counts...)
	return err
}

// linkChange is a link before, if it existed, and after.
type linkChange struct {
	old, now *link.Link
	actor    string
}

// markNewLimits holds back the limits that edits have added, until SettleLimit.
func markNewLimits(ctx context.Context, tx *sqldb.Tx, changes []linkChange) error {
	for _, c := range changes {
		if c.old != nil && c.old.MaxClicks == 0 && c.now.MaxClicks > 0 {
			if _, err := tx.Exec(ctx, "UPDATE links SET limit_added_at = ? WHERE id = ?", sqldb.Micros(tx.Now()), int64(c.now.ID)); err != nil {
				return err
			}
		}
	}
	return nil
}

func eventsOf(changes []linkChange, now time.Time) (events []webhook.Event) {
	for _, c := range changes {
		if importedTombstone := c.old == nil && c.now.Deleted(); !importedTombstone {
			events = append(events, webhook.ChangeOf(c.old, c.now, c.actor, now))
		}
	}
	return events
}
