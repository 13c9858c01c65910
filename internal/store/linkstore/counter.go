package linkstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"pith/internal/account/audit"
	"pith/internal/link"
	"pith/internal/store/auditstore"
	"pith/internal/store/sqldb"
)

// countersTable has the all-time counts of each link that has been clicked or was imported with clicks.
// A negative ID stands for a domain.
func countersTable() sqldb.Table {
	return sqldb.Table{Name: "link_clicks", Key: "link_id", Columns: "link_id, clicks, bot_clicks, free_clicks, imported_clicks, erased_imports, first_at, last_at"}
}

// counterRow includes the imported total in the other counts, which a draft need not have done.
func counterRow(l *link.Link) []sqldb.Value {
	return []sqldb.Value{
		int64(l.ID), max(l.Clicks, l.ImportedClicks), l.BotClicks, max(l.FreeClicks, l.ImportedClicks), l.ImportedClicks, l.ErasedImports,
		sqldb.Micros(l.FirstClickAt), sqldb.Micros(l.LastClickAt),
	}
}

func hasCounts(l *link.Link) bool {
	return l.Clicks|l.BotClicks|l.FreeClicks|l.ImportedClicks|l.ErasedImports != 0 || !l.FirstClickAt.IsZero()
}

// LockCounters locks the counter rows of ids, which must be sorted, and makes those that are missing. It
// returns the IDs that have a row: every domain's, and each link's unless the link has been purged.
func LockCounters[ID ~int64](ctx context.Context, tx *sqldb.Tx, ids []ID) (map[ID]bool, error) {
	const selectCounters = "SELECT link_id FROM link_clicks WHERE link_id IN (?) ORDER BY link_id"
	exists := map[ID]bool{}
	if err := tx.EachIn(ctx, addTo(exists), selectCounters, sqldb.Int64s(ids)); err != nil {
		return nil, err
	}
	var missing [][]sqldb.Value
	var links []ID
	for _, id := range ids {
		if exists[id] {
			continue
		}
		if missing = append(missing, counterRow(&link.Link{ID: link.ID(id)})); id >= 0 {
			links = append(links, id)
		}
	}
	if _, err := tx.Insert(ctx, countersTable(), tx.IgnoreConflicts(countersTable()), missing...); err != nil {
		return nil, err
	}
	clear(exists)
	if err := tx.LockIn(ctx, addTo(exists), selectCounters, sqldb.Int64s(ids)); err != nil {
		return nil, err
	}
	// The links are read after the insert, which has waited for any purge that was under way.
	stored := map[ID]bool{}
	if err := tx.EachIn(ctx, addTo(stored), "SELECT id FROM links WHERE id IN (?)", sqldb.Int64s(links)); err != nil {
		return nil, err
	}
	purged := slices.DeleteFunc(links, func(id ID) bool { return stored[id] })
	for _, id := range purged {
		delete(exists, id)
	}
	_, err := tx.ExecIn(ctx, "DELETE FROM link_clicks WHERE link_id IN (?)", sqldb.Int64s(purged))
	return exists, err
}

// lockCountersToPurge locks the counter rows of ids, which must be sorted, and returns the keys of those that
// existed. It puts a placeholder where a row is missing, for the purge to delete. So a link's first click and
// its purge always meet at one row, even on Galera, where a lock holds on only one node.
func lockCountersToPurge(ctx context.Context, tx *sqldb.Tx, ids []link.ID) (existed [][]sqldb.Value, err error) {
	if tx.LocksRows() {
		placeholders := make([][]sqldb.Value, len(ids))
		for i, id := range ids {
			placeholders[i] = counterRow(&link.Link{ID: id, BotClicks: -1})
		}
		if _, err := tx.Insert(ctx, countersTable(), tx.IgnoreConflicts(countersTable()), placeholders...); err != nil {
			return nil, err
		}
	}
	err = tx.LockIn(ctx, func(rows *sql.Rows) error {
		id, err := sqldb.Scalar[int64](rows)
		existed = append(existed, []sqldb.Value{id})
		return err
	}, "SELECT link_id FROM link_clicks WHERE link_id IN (?) AND bot_clicks >= 0 ORDER BY link_id", sqldb.Int64s(ids))
	return existed, err
}

func addTo[ID ~int64](set map[ID]bool) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		id, err := sqldb.Scalar[int64](rows)
		set[ID(id)] = true
		return err
	}
}

// SetImportedClicks replaces each link's imported total, and adjusts the counts that include that total.
func (s *Store) SetImportedClicks(ctx context.Context, totals map[link.ID]int64, entries ...audit.Entry) error {
	ids := slices.Sorted(maps.Keys(totals))
	return s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		exists, err := LockCounters(ctx, tx, ids)
		if err == nil {
			err = auditstore.Write(ctx, tx, entries...)
		}
		if err != nil {
			return err
		}
		var rows [][]sqldb.Value
		for _, id := range ids {
			if exists[id] {
				rows = append(rows, counterRow(&link.Link{ID: id, ImportedClicks: totals[id]}))
			}
		}
		// MySQL assigns from left to right, so the columns that are read come last.
		_, err = tx.Insert(ctx, countersTable(), tx.Upsert(countersTable(), "clicks = {old.clicks} - {old.imported_clicks} + {new.imported_clicks}"+
			", free_clicks = {old.free_clicks} - {old.imported_clicks} - {old.erased_imports} + {new.imported_clicks}"+
			", imported_clicks = {new.imported_clicks}, erased_imports = 0"), rows...)
		return err
	})
}
