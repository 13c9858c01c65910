package sqlstore

import (
	"context"
	"time"

	"pith/internal/link"
	"pith/internal/transfer/archive"
)

// chooseScheme lets a store that holds only counter keys stay one, so that its range check goes on working.
func (r *reconciliation) chooseScheme(ctx context.Context) error {
	schemes, err := collect(ctx, r.old.session, scalar[string], "SELECT DISTINCT scheme FROM key_counts")
	if len(schemes) == 1 {
		r.scheme = schemes[0]
	}
	return unreadable(err)
}

func (r *reconciliation) tombstoneRow(record link.KeyRecord) archive.Row {
	if record.Custom {
		return archive.Row{Tombstone: &record, Scheme: link.ForeignScheme}
	}
	return archive.Row{Tombstone: &record, Scheme: r.scheme}
}

// keepKeys reserves every key of the replaced database. If it meets damage, it also reads from the other end.
func (r *reconciliation) keepKeys(ctx context.Context) error {
	damage, err := r.walkKeys(ctx, ">", " ORDER BY link_key, domain")
	if damage != nil && err == nil {
		_, err = r.walkKeys(ctx, "<", " ORDER BY link_key DESC, domain DESC")
	}
	if err != nil {
		return err
	}
	return unreadable(damage)
}

func (r *reconciliation) walkKeys(ctx context.Context, onward, order string) (damage, err error) {
	var where conditions
	for {
		page, damage := readUntilError(ctx, r.old.session, scanFirstSchemaKey, selectFirstSchemaKeys+where.sql()+order+" LIMIT ?", append(where.args, maxInList)...)
		if err := r.keepKeyPage(ctx, page); err != nil || damage != nil || len(page) < maxInList {
			return damage, err
		}
		last := page[len(page)-1]
		beyond, args := r.old.beyond("link_key", "domain", onward, last.Key, last.Domain)
		where = conditions{}
		where.add(beyond, args...)
	}
}

// keyChanges are the writes for a page of keys.
type keyChanges struct {
	added    []archive.Row
	replaced []link.KeyRecord
	// postponed are keys of the backup whose wait for recycling must start again.
	postponed []link.KeyRecord
}

func (r *reconciliation) keepKeyPage(ctx context.Context, page []link.KeyRecord) error {
	keys := make([]value, len(page))
	for i, record := range page {
		if keys[i] = record.Key; r.unmarked[record.LinkID] {
			page[i].TakeDown()
		}
	}
	held, err := r.store.reader.keyRecords(ctx, keys)
	if ids := r.laterTakedowns(page, held); err == nil && len(ids) > 0 {
		if err = r.takeDown(ctx, ids); err == nil {
			held, err = r.store.reader.keyRecords(ctx, keys)
		}
	}
	if err != nil {
		return err
	}
	var c keyChanges
	for _, was := range page {
		is := held[was.Address()]
		switch {
		case is.Target == nil, is.Deleted && was.Version > is.Version:
			record, err := r.reservation(ctx, was, is.Target)
			if err != nil {
				return err
			}
			if is.Target == nil {
				c.added = append(c.added, r.tombstoneRow(record))
			} else {
				c.replaced = append(c.replaced, record)
			}
		case !r.related || was.Version > is.Version: // the versions of two instances do not compare
			r.Undone.KeysReassigned += oneIf(!is.Deleted && (!was.Deleted || was.TakenDown()) && (!r.related || was.LinkID != is.LinkID))
			if !is.RecyclableFrom.IsZero() && is.RecyclableFrom.Before(r.now) {
				c.postponed = append(c.postponed, is)
			}
		}
	}
	if len(c.added)+len(c.replaced)+len(c.postponed) == 0 {
		return nil
	}
	r.KeysReserved += int64(len(c.added))
	return r.store.write(ctx, func(ctx context.Context, tx *transaction) error { return tx.changeKeys(ctx, c, r.now) })
}

// reservation returns the tombstone for a key that the backup lacks, or has as the earlier tombstone is.
func (r *reconciliation) reservation(ctx context.Context, was link.KeyRecord, is *link.Target) (record link.KeyRecord, err error) {
	record = was.Tombstone(r.now)
	record.Owner = r.heirOf(was.Owner)
	if is != nil {
		record.Version = max(record.Version, is.Version+1)
	}
	if !r.related { // or a link here that has the same ID could take the key
		record.LinkID, err = r.spareLinkID(ctx)
	}
	return record, err
}

func (tx *transaction) changeKeys(ctx context.Context, c keyChanges, now time.Time) error {
	var news news
	if err := tx.restoreKeys(ctx, c.added, &news); err != nil {
		return err
	}
	for _, record := range c.replaced {
		if err := tx.update(ctx, keysTable(), keyRow(record)); err != nil {
			return err
		}
	}
	for _, record := range c.postponed {
		if _, err := tx.exec(ctx, "UPDATE link_keys SET recyclable_from = ? WHERE link_key = ? AND domain = ?", micros(now), record.Key, record.Domain); err != nil {
			return err
		}
		if _, err := tx.exec(ctx, "UPDATE links SET ends_at = ? WHERE id = ?", micros(now), int64(record.LinkID)); err != nil {
			return err
		}
	}
	return tx.publish(ctx, news)
}
