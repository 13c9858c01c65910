package linkstore

import (
	"context"
	"database/sql"
	"slices"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// Modify applies change to each link in one transaction. Its statements are few, however many the links.
func (s *Store) Modify(ctx context.Context, ids []link.ID, edit link.Edit, change func(*link.Link) link.Verdict) (revisions []link.Revision, err error) {
	write := s.db.Write
	if len(ids) > 1 {
		write = s.db.WriteInBackground
	}
	err = write(ctx, func(ctx context.Context, tx *sqldb.Tx) (err error) {
		revisions, err = modifyLinks(ctx, tx, ids, edit, change)
		return err
	})
	return revisions, err
}

func modifyLinks(ctx context.Context, tx *sqldb.Tx, ids []link.ID, edit link.Edit, change func(*link.Link) link.Verdict) ([]link.Revision, error) {
	links, err := lockLinks(ctx, tx, ids)
	if err != nil {
		return nil, err
	}
	var pending ChangeSet
	for _, old := range links {
		l := old.Clone()
		if verdict := change(l); verdict != link.Keep {
			l.Version = edit.Takes[l.ID].After(old.Version)
			l.ForgetFindings(old, tx.Now())
			pending.links = append(pending.links, linkChange{old, l, edit.Actor, verdict == link.Erase})
		}
	}
	if len(pending.links) == 0 {
		return nil, nil
	}
	revisions, err := moveKeys(ctx, tx, edit.Takes, &pending)
	if err != nil {
		return nil, err
	}
	if err := saveLinks(ctx, tx, pending.links, edit); err != nil {
		return nil, err
	}
	for _, write := range []func(context.Context, *sqldb.Tx, []linkChange) error{moveClaims, moveTags, eraseLinks} {
		if err := write(ctx, tx, pending.links); err != nil {
			return nil, err
		}
	}
	if edit.Change != nil {
		if err := recordChange(ctx, tx, edit.Change, pending.links); err != nil {
			return nil, err
		}
	}
	if err := recordTakedowns(ctx, tx, edit, pending.links); err != nil {
		return nil, err
	}
	return revisions, Publish(ctx, tx, pending)
}

// lockLinks reads the links after it has locked them, since PostgreSQL cannot lock through an outer join.
func lockLinks(ctx context.Context, tx *sqldb.Tx, ids []link.ID) (links []*link.Link, err error) {
	list := sqldb.Int64s(slices.Sorted(slices.Values(ids)))
	if tx.LocksRows() {
		err = tx.LockIn(ctx, func(*sql.Rows) error { return nil }, "SELECT id FROM links WHERE id IN (?) ORDER BY id", list)
	}
	if err == nil {
		err = tx.EachIn(ctx, appendLink(&links), SelectPage(tx.Dialect)+" WHERE l.id IN (?) ORDER BY l.id", list)
	}
	return links, err
}

// saveLinks writes the rows and the history of the links that are not erased.
func saveLinks(ctx context.Context, tx *sqldb.Tx, changes []linkChange, edit link.Edit) error {
	var rows sqldb.RowChanges
	var history [][]sqldb.Value
	now := tx.Now()
	for _, c := range changes {
		if !c.erased {
			rows.Add(linkRow(c.old), linkRow(c.now))
			history = append(history, HistoryRow(c.now.ID, link.Event{
				Version: c.now.Version, At: now, Actor: edit.Actor, Token: edit.Token, Action: edit.Action, Before: c.old.Snapshot(),
			}))
		}
	}
	if err := tx.UpdateRows(ctx, linksTable(), rows); err != nil {
		return err
	}
	_, err := tx.Insert(ctx, HistoryTable(), "", history...)
	return err
}

func moveClaims(ctx context.Context, tx *sqldb.Tx, changes []linkChange) error {
	var lost, gained []link.Claim
	for _, c := range changes {
		old, now := c.old.Claims(), c.now.Claims()
		lost, gained = append(lost, missingFrom(now, old)...), append(gained, missingFrom(old, now)...)
	}
	if err := releaseClaims(ctx, tx, lost); err != nil {
		return err
	}
	_, err := TakeClaims(ctx, tx, gained)
	return err
}

func moveTags(ctx context.Context, tx *sqldb.Tx, changes []linkChange) error {
	var removed, added [][]sqldb.Value
	for _, c := range changes {
		tags := c.now.Tags
		if c.erased {
			tags = nil
		}
		for _, tag := range missingFrom(tags, c.old.Tags) {
			removed = append(removed, tagRow(c.old, tag))
		}
		for _, tag := range missingFrom(c.old.Tags, tags) {
			added = append(added, tagRow(c.now, tag))
		}
	}
	if err := tx.DeleteRows(ctx, tagsTable(), removed...); err != nil {
		return err
	}
	_, err := tx.Insert(ctx, tagsTable(), "", added...)
	return err
}

// missingFrom returns the items that list lacks.
func missingFrom[T comparable](list, items []T) (missing []T) {
	for _, item := range items {
		if !slices.Contains(list, item) {
			missing = append(missing, item)
		}
	}
	return missing
}

// eraseLinks deletes the rows of purged links. It leaves their visits, which may be millions, for the
// click store's SweepVisits.
func eraseLinks(ctx context.Context, tx *sqldb.Tx, changes []linkChange) error {
	var purged []link.ID
	for _, c := range changes {
		if c.erased {
			purged = append(purged, c.now.ID)
		}
	}
	if len(purged) == 0 {
		return nil
	}
	ids := sqldb.Int64s(purged)
	visited, err := lockCountersToPurge(ctx, tx, purged)
	if err != nil {
		return err
	}
	if _, err := tx.Insert(ctx, sqldb.Table{Name: "purged_links", Key: "link_id", Columns: "link_id"}, "", visited...); err != nil {
		return err
	}
	for _, rows := range []string{"links WHERE id", "link_clicks WHERE link_id", "link_history WHERE link_id", "link_spenders WHERE link_id", "abuse_reports WHERE link_id"} {
		if _, err := tx.ExecIn(ctx, "DELETE FROM "+rows+" IN (?)", ids); err != nil {
			return err
		}
	}
	if err := eraseChecks(ctx, tx, ids); err != nil {
		return err
	}
	if err := tx.DB.DeleteUpgradeBackup(); err != nil {
		return err
	}
	return tx.RequestErasure(ctx)
}
