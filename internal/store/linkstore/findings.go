package linkstore

import (
	"context"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqldb"
	"pith/internal/store/webhookstore"
	"pith/internal/webhook"
)

// UpdateFindings stores what change makes of the findings of the links that exist, and queues an event for
// each that breaks or recovers. It makes no new version and tells no cache, since no redirect reads them.
func UpdateFindings(ctx context.Context, tx *sqldb.Tx, ids []link.ID, change func(*link.Link) link.Findings) error {
	links, err := lockLinks(ctx, tx, ids)
	if err != nil {
		return err
	}
	var rows sqldb.RowChanges
	var events []webhook.Event
	for _, old := range links {
		l := old.Clone()
		l.SetFindings(change(old))
		rows.Add(linkRow(old), linkRow(l))
		events = append(events, webhook.VerdictOf(old, l, "", tx.Now())...)
	}
	if err := tx.UpdateRows(ctx, linksTable(), rows); err != nil || len(events) == 0 {
		return err
	}
	return webhookstore.Enqueue(ctx, tx, events)
}

// eraseChecks removes the digests of purged links' URLs. A host that only they have led to is deleted as idle.
func eraseChecks(ctx context.Context, tx *sqldb.Tx, ids sqldb.List) error {
	for _, statement := range []string{
		"UPDATE check_hosts SET answered_at = NULL, answered_link = 0 WHERE answered_link",
		"DELETE FROM check_answers WHERE link_id",
		"DELETE FROM check_queue WHERE link_id",
	} {
		if _, err := tx.ExecIn(ctx, statement+" IN (?)", ids); err != nil {
			return err
		}
	}
	return nil
}

// JoinMatching returns the joins and conditions that keep a query on another table to the rows whose link, in
// the column id, matches a filter.
func JoinMatching(d sqldb.Dialect, id string, f link.Filter, now time.Time) (joins string, where sqldb.Conditions) {
	return d.JoinByKey(sqldb.Join{Table: "links", Alias: "l", Key: "id", Value: id}) + lookUpCounter(d), withoutIndex(matching(d, f, now), expectFew)
}
