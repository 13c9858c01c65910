package sqlstore

import (
	"context"
	"encoding/json"
	"errors"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/transfer/archive"
)

// restoreSetting, and a file's digest, name the setting that holds the file's Progress.
const restoreSetting = "restore:"

var errDryRun = errors.New("a dry run commits nothing")

// BeginRestore returns how far a file has come, and opens its restoring if that has not begun.
func (s *Store) BeginRestore(ctx context.Context, o archive.Opening) (p archive.Progress, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *transaction) error {
		if _, err := tx.lease(ctx, accountsCounter, 1, 1); err != nil {
			return err
		}
		begun := false
		if p, begun, err = tx.progressOf(ctx, o.File); begun || err != nil {
			return err
		}
		if p, err = tx.openRestore(ctx, o); err == nil && o.DryRun {
			return errDryRun
		}
		return err
	})
	if errors.Is(err, errDryRun) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	return p, s.correctLanes(ctx, webhooksFollow, webhooksWantLinks)
}

// openRestore leases the file's IDs as one block, which no process can be holding any part of.
func (tx *transaction) openRestore(ctx context.Context, o archive.Opening) (p archive.Progress, err error) {
	firstLink, err := tx.lease(ctx, LinkIDCounter, 1, o.LinkIDs)
	if err != nil {
		return p, err
	}
	firstVisit, err := tx.lease(ctx, visitCounter, 1, o.VisitIDs)
	if err != nil {
		return p, err
	}
	p = archive.Progress{File: o.File, Exact: o.Whole && firstLink == 1, LinkShift: firstLink - 1, VisitShift: firstVisit - 1}
	if firstLink == 1 { // then there are no visits, though counting misses may have used up IDs
		p.VisitShift = 0
		if _, err := tx.exec(ctx, "UPDATE counters SET high = ? WHERE name = ?", max(o.VisitIDs, firstVisit-1), visitCounter); err != nil {
			return p, err
		}
	}
	here, err := tx.readInstance(ctx, true)
	if err != nil {
		return p, err
	}
	news := news{changes: []resolve.Change{{Key: resolve.DomainsKey}, {Key: resolve.PolicyKey}, {Key: resolve.AccountsKey}}}
	if err := tx.addInstance(ctx, o.Additions(here, p.Exact), &news); err != nil {
		return p, err
	}
	if err := tx.saveProgress(ctx, p); err != nil {
		return p, err
	}
	return p, tx.publish(ctx, news)
}

func (tx *transaction) progressOf(ctx context.Context, file string) (p archive.Progress, begun bool, err error) {
	text, err := first(ctx, tx.session, scalar[string], "SELECT value FROM settings WHERE name = ?"+tx.forUpdate, restoreSetting+file)
	if p.File = file; text == "" || err != nil {
		return p, false, err
	}
	err = json.Unmarshal([]byte(text), &p)
	return p, true, err
}

func (tx *transaction) saveProgress(ctx context.Context, p archive.Progress) error {
	text, err := json.Marshal(p)
	if err == nil {
		_, err = tx.insert(ctx, settingsTable(), tx.upsert(settingsTable(), "value = {new.value}"), []value{restoreSetting + p.File, string(text)})
	}
	return err
}

// RestoreRows writes rows together with the Progress, so that each comes in once.
func (s *Store) RestoreRows(ctx context.Context, p archive.Progress, upTo int64, rows []archive.Row) error {
	return s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
		stored, _, err := tx.progressOf(ctx, p.File)
		if err != nil {
			return err
		}
		if stored != p {
			return fault.New(fault.Conflict, "", "the same file is being imported already; let that import finish")
		}
		var news news
		if err := tx.restoreKeys(ctx, rows, &news); err != nil {
			return err
		}
		if err := tx.restoreBelongings(ctx, p, rows); err != nil {
			return err
		}
		stored.Done = upTo
		if err := tx.saveProgress(ctx, stored); err != nil {
			return err
		}
		return tx.publish(ctx, news) // even with no keys, so that a lost reply can be settled
	})
}

// rowsOf is rows for one table.
type rowsOf struct {
	table
	rows [][]value
}

func (r *rowsOf) add(row ...value) { r.rows = append(r.rows, row) }

func (tx *transaction) insertAll(ctx context.Context, all ...rowsOf) error {
	for _, r := range all {
		if _, err := tx.insert(ctx, r.table, "", r.rows...); err != nil {
			return err
		}
	}
	return nil
}

// restoreKeys writes the links and the tombstones.
func (tx *transaction) restoreKeys(ctx context.Context, rows []archive.Row, news *news) error {
	keys, links, tags := rowsOf{table: keysTable()}, rowsOf{table: linksTable()}, rowsOf{table: tagsTable()}
	clicks := rowsOf{table: clicksTable()}
	clicks.columns += ", imported_clicks, erased_imports"
	var claims []link.Claim
	var used []*link.Draft // for their domains
	addKey := func(r link.KeyRecord, scheme string) {
		keys.add(keyRow(r)...)
		tx.spellings.add(r.Target)
		news.changes, used = append(news.changes, resolve.Change{Key: r.Address(), Version: r.Version}), append(used, &link.Draft{Link: &link.Link{Domain: r.Domain}})
		if scheme != "" {
			news.count(scheme, r.Key)
		}
	}
	for _, row := range rows {
		if row.Tombstone != nil {
			addKey(*row.Tombstone, row.Scheme)
		}
		l := row.Link
		if l == nil {
			continue
		}
		for _, key := range l.Keys() {
			if addKey(l.Record(key, l.CreatedAt), row.Scheme); row.Scheme != "" {
				row.Scheme = link.ForeignScheme
			}
		}
		links.add(linkRow(l)...)
		clicks.add(int64(l.ID), l.Clicks, l.BotClicks, micros(l.FirstClickAt), micros(l.LastClickAt), l.FreeClicks, l.ImportedClicks, l.ErasedImports)
		for _, tag := range l.Tags {
			tags.add(tagRow(l, tag)...)
		}
		claims = append(claims, l.Claims()...)
	}
	if _, err := tx.takeClaims(ctx, claims); err != nil {
		return err
	}
	gone, err := tx.useDomains(ctx, used)
	if err != nil {
		return err
	}
	for name := range gone {
		if gone[name] {
			return fault.New(fault.Conflict, "", "the domain %s has been removed since the import began; add it again", name)
		}
	}
	if n, err := tx.insert(ctx, keys.table, tx.ignoreConflicts(keys.table), keys.rows...); err != nil {
		return err
	} else if n < int64(len(keys.rows)) {
		return link.ErrKeyTaken
	}
	return tx.insertAll(ctx, links, clicks, tags)
}
