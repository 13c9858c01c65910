package restore

import (
	"context"
	"database/sql"
	"slices"

	"pith/internal/link"
	"pith/internal/store/archivestore"
	"pith/internal/store/limitstore"
	"pith/internal/store/linkstore"
	"pith/internal/store/schema"
	"pith/internal/store/sqldb"
	"pith/internal/transfer/archive"
)

func (r *reconciliation) findOldTakedowns(ctx context.Context) error {
	version, err := schema.Version(ctx, r.old.Session)
	if err != nil || version > 1 {
		return unreadable(err)
	}
	r.oldTakedowns = link.Takedowns{}
	return unreadable(schema.EachOldTakedown(ctx, r.old.Session, func(id link.ID) error {
		r.oldTakedowns[id] = true
		return nil
	}))
}

// keepLinks counts what is undone, and keeps each link that was made since the backup as a deleted
// one, which can be restored from its history.
func (r *reconciliation) keepLinks(ctx context.Context) error {
	unmatched, err := sqldb.First(ctx, r.store.DB.Reader, sqldb.Scalar[int64], "SELECT COUNT(*) FROM links")
	if err != nil {
		return err
	}
	for after := link.ID(0); ; {
		page, readErr := readUntilError(ctx, r.old.Session, scanFormat1Link, selectFormat1Links+" WHERE l.id > ? ORDER BY l.id LIMIT ?", int64(after), sqldb.MaxInList)
		matched, err := r.keepLinkPage(ctx, page)
		if err != nil {
			return err
		} else if readErr != nil {
			return unreadable(readErr)
		}
		if unmatched -= matched; len(page) < sqldb.MaxInList {
			break
		}
		after = page[len(page)-1].ID
	}
	if r.CountersKept {
		r.Undone.Purges = unmatched
	}
	return nil
}

// readUntilError is sqldb.Collect for a file that may be damaged: it also returns the rows before an
// error.
func readUntilError[T any](ctx context.Context, s sqldb.Session, scan func(*sql.Rows) (T, error), query string, args ...sqldb.Value) (all []T, err error) {
	err = s.Each(ctx, func(rows *sql.Rows) error {
		item, err := scan(rows)
		if err == nil {
			all = append(all, item)
		}
		return err
	}, query, args...)
	return all, err
}

// keepLinkPage returns how many of the links the backup has too.
func (r *reconciliation) keepLinkPage(ctx context.Context, page []*link.Link) (matched int64, err error) {
	ids := make([]link.ID, len(page))
	for i, l := range page {
		ids[i] = l.ID
	}
	links, err := r.store.Links(ctx, ids)
	if err != nil {
		return 0, err
	}
	restored := map[link.ID]*link.Link{}
	for _, l := range links {
		restored[l.ID] = l
	}
	var lost []*link.Link
	for _, inReplaced := range page {
		if inBackup := restored[inReplaced.ID]; r.related && inBackup != nil && inBackup.CreatedAt.Equal(inReplaced.CreatedAt) {
			r.Undone.compare(inReplaced, inBackup)
			r.Redo.Deletions.addIf(inReplaced.Deleted() && !inBackup.Deleted(), linkName(inBackup.Domain, inBackup.Key))
			if inReplaced.Version > inBackup.Version && !inReplaced.TakenDown && !r.oldTakedowns[inReplaced.ID] {
				r.notTakenDown[inReplaced.ID] = true
			}
			matched++
			continue
		}
		r.Undone.Clicks += inReplaced.Clicks
		r.Undone.Links += oneIf(!inReplaced.Deleted())
		inReplaced.TakenDown = inReplaced.TakenDown || r.oldTakedowns[inReplaced.ID]
		lost = append(lost, inReplaced)
	}
	return matched, r.keepAsDeleted(ctx, lost, restored)
}

// compare counts the changes to a link that the restore undoes.
func (u *Undone) compare(inReplaced, inBackup *link.Link) {
	u.Links += oneIf(!inReplaced.Deleted() && inBackup.Deleted())
	u.Deletions += oneIf(inReplaced.Deleted() && !inBackup.Deleted())
	u.Edits += oneIf(!inReplaced.Deleted() && !inBackup.Deleted() && inReplaced.Version > inBackup.Version)
	u.Limits += oneIf(!inBackup.Deleted() && inBackup.MaxClicks > 0 && inReplaced.Spent > inBackup.Spent)
	u.Clicks += max(0, inReplaced.Clicks-inBackup.Clicks)
}

// keepAsDeleted stores lost links as deleted ones. Each keeps the keys that were still its own and that
// the backup lacks, and a link is skipped if its main key is not among them. A link whose ID is in taken
// gets a new ID.
func (r *reconciliation) keepAsDeleted(ctx context.Context, lost []*link.Link, taken map[link.ID]*link.Link) error {
	var all, ofDeleted []sqldb.Value
	for _, l := range lost {
		for _, key := range append([]string{l.Key}, l.Aliases...) {
			if all = append(all, key); l.Deleted() {
				ofDeleted = append(ofDeleted, key)
			}
		}
	}
	held, err := keyRecords(ctx, r.store.DB.Reader, all)
	if err != nil {
		return err
	}
	tombstones, err := keyRecords(ctx, r.old.Session, ofDeleted)
	if err != nil {
		return unreadable(err)
	}
	var rows []archive.Row
	var history [][]sqldb.Value
	var spenders []link.Spender
	for _, l := range lost {
		unavailable := func(key string) bool {
			address := link.Address(l.Domain, key)
			last := tombstones[address].Target
			return held[address].Target != nil || l.Deleted() && (last == nil || last.LinkID != l.ID)
		}
		if unavailable(l.Key) {
			continue
		}
		l.Aliases = slices.DeleteFunc(l.Aliases, unavailable)
		itsSpenders, err := r.spendersOf(ctx, l)
		if err != nil {
			return err
		}
		if !r.related || taken[l.ID] != nil {
			if l.ID, err = r.newLinkID(ctx); err != nil {
				return err
			}
		}
		for _, h := range itsSpenders {
			h.Link = l.ID
			spenders = append(spenders, h)
		}
		l.Owner, l.Team = r.ownerFor(l.Owner), "" // the backup may lack the team
		e := l.MarkLost(r.now)
		rows, history = append(rows, archive.Row{Link: l}), append(history, linkstore.HistoryRow(l.ID, e))
		for _, key := range append([]string{l.Key}, l.Aliases...) {
			rows = append(rows, r.tombstoneRow(l.Record(key, r.now)))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	r.KeysReserved += int64(len(rows) - len(history))
	return r.store.DB.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		var pending linkstore.ChangeSet
		if err := archivestore.RestoreKeys(ctx, tx, rows, &pending); err != nil {
			return err
		}
		if _, err := tx.Insert(ctx, linkstore.HistoryTable(), "", history...); err != nil {
			return err
		}
		if err := limitstore.InsertSpenders(ctx, tx, spenders); err != nil {
			return err
		}
		return linkstore.Publish(ctx, tx, pending)
	})
}

// spendersOf reads who spent a lost link's clicks. Format 1 lacks the table, and any link that would need it.
func (r *reconciliation) spendersOf(ctx context.Context, l *link.Link) ([]link.Spender, error) {
	if !l.OncePerVisitor {
		return nil, nil
	}
	spenders, err := sqldb.Collect(ctx, r.old.Session, limitstore.ScanSpender, limitstore.SelectSpenders+" WHERE link_id = ?", int64(l.ID))
	return spenders, unreadable(err)
}

// newLinkID returns an ID that no link has or will have.
func (r *reconciliation) newLinkID(ctx context.Context) (link.ID, error) {
	id, err := r.ids.Next(ctx)
	return link.ID(id), err
}
