package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"pith/internal/link"
	"pith/internal/transfer/archive"
)

func (r *reconciliation) findOldTakedowns(ctx context.Context) error {
	version, err := first(ctx, r.old.session, scalar[int], "SELECT COALESCE(MAX(version), 0) FROM schema_versions")
	if err != nil || version > 1 {
		return unreadable(err)
	}
	r.unmarked = link.Takedowns{}
	return unreadable(r.old.eachOldTakedown(ctx, func(id link.ID) error {
		r.unmarked[id] = true
		return nil
	}))
}

// keepLinks counts what is undone, and keeps each link that was made since the backup as a deleted
// one, which can be restored from its history.
func (r *reconciliation) keepLinks(ctx context.Context) error {
	unmatched, err := first(ctx, r.store.reader, scalar[int64], "SELECT COUNT(*) FROM links")
	if err != nil {
		return err
	}
	for after := link.ID(0); ; {
		page, readErr := readUntilError(ctx, r.old.session, scanFirstSchemaLink, selectFirstSchemaLinks+" WHERE l.id > ? ORDER BY l.id LIMIT ?", int64(after), maxInList)
		matched, err := r.keepLinkPage(ctx, page)
		if err != nil {
			return err
		} else if readErr != nil {
			return unreadable(readErr)
		}
		if unmatched -= matched; len(page) < maxInList {
			break
		}
		after = page[len(page)-1].ID
	}
	if r.CountersKept {
		r.Undone.Purges = unmatched
	}
	return nil
}

// readUntilError is collect for a file that may be damaged: it also returns the rows before an error.
func readUntilError[T any](ctx context.Context, s session, scan func(*sql.Rows) (T, error), query string, args ...value) (all []T, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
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
	for _, was := range page {
		if is := restored[was.ID]; r.related && is != nil && is.CreatedAt.Equal(was.CreatedAt) {
			r.Undone.compare(was, is)
			if was.Version > is.Version && !was.TakenDown && !r.unmarked[was.ID] {
				r.standing[was.ID] = true
			}
			matched++
			continue
		}
		r.Undone.Clicks += was.Clicks
		r.Undone.Links += oneIf(!was.Deleted())
		was.TakenDown = was.TakenDown || r.unmarked[was.ID]
		lost = append(lost, was)
	}
	return matched, r.keepAsDeleted(ctx, lost, restored)
}

// compare counts the differences between a link as it was until the restore, and as it is.
func (u *Undone) compare(was, is *link.Link) {
	u.Links += oneIf(!was.Deleted() && is.Deleted())
	u.Deletions += oneIf(was.Deleted() && !is.Deleted())
	u.Edits += oneIf(!was.Deleted() && !is.Deleted() && was.Version > is.Version)
	u.Limits += oneIf(!is.Deleted() && is.MaxClicks > 0 && was.Spent > is.Spent)
	u.Clicks += max(0, was.Clicks-is.Clicks)
}

// keepAsDeleted gives each link those of its keys that are still its own and that the backup lacks.
// It passes over a link whose main key is not among them. taken holds the links that have their IDs here.
func (r *reconciliation) keepAsDeleted(ctx context.Context, lost []*link.Link, taken map[link.ID]*link.Link) error {
	var all, ofDeleted []value
	for _, l := range lost {
		for _, key := range append([]string{l.Key}, l.Aliases...) {
			if all = append(all, key); l.Deleted() {
				ofDeleted = append(ofDeleted, key)
			}
		}
	}
	held, err := r.store.reader.keyRecords(ctx, all)
	if err != nil {
		return err
	}
	tombstones, err := r.old.keyRecords(ctx, ofDeleted)
	if err != nil {
		return unreadable(err)
	}
	var rows []archive.Row
	var history [][]value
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
		if !r.related || taken[l.ID] != nil {
			if l.ID, err = r.spareLinkID(ctx); err != nil {
				return err
			}
		}
		l.Owner, l.Team = r.heirOf(l.Owner), "" // the backup may lack the team
		e := l.Lose(r.now)
		rows, history = append(rows, archive.Row{Link: l}), append(history, []value{int64(l.ID), e.Version, micros(e.At), e.Actor, string(e.Action), e.Before.Encode()})
		for _, key := range append([]string{l.Key}, l.Aliases...) {
			rows = append(rows, r.tombstoneRow(l.Record(key, r.now)))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	r.KeysReserved += int64(len(rows) - len(history))
	return r.store.write(ctx, func(ctx context.Context, tx *transaction) error {
		var news news
		if err := tx.restoreKeys(ctx, rows, &news); err != nil {
			return err
		}
		if _, err := tx.insert(ctx, historyTable(), "", history...); err != nil {
			return err
		}
		return tx.publish(ctx, news)
	})
}

// spareLinkID returns an ID that no link has or will have.
func (r *reconciliation) spareLinkID(ctx context.Context) (link.ID, error) {
	id, err := r.ids.Next(ctx)
	return link.ID(id), err
}
