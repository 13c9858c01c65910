package linkstore

import (
	"context"
	"database/sql"

	"pith/internal/link"
	"pith/internal/store/sqldb"
	"pith/internal/transfer/archive"
)

// HistoryTable holds, for each edit of a link, the state that the edit replaced.
func HistoryTable() sqldb.Table {
	return sqldb.Table{Name: "link_history", Key: "link_id, version", Columns: "link_id, version, changed_at, actor, token, action, previous"}
}

// HistoryRow returns an event's row of HistoryTable.
func HistoryRow(id link.ID, e link.Event) []sqldb.Value {
	return []sqldb.Value{int64(id), e.Version, sqldb.Micros(e.At), e.Actor, e.Token, string(e.Action), e.Before.Encode()}
}

// Events returns a link's events with versions in (after, upTo], each without its After.
func (s *Store) Events(ctx context.Context, id link.ID, after, upTo int64, oldestFirst bool, limit int) ([]link.Event, error) {
	order := "DESC"
	if oldestFirst {
		order = "ASC"
	}
	events, err := collectPage(ctx, s.db.Reader, func(rows *sql.Rows) (link.Event, error) {
		row, err := ScanHistory(rows)
		return row.Change.Event, err
	}, "SELECT "+HistoryTable().Columns+" FROM link_history WHERE link_id = ? AND version > ? AND version <= ?"+
		" ORDER BY version "+order+" LIMIT ?", int64(id), after, upTo, limit)
	return events, s.db.Failure(err)
}

// StoredOwner returns the text by which a stored snapshot names its owner. A snapshot has no other member of that
// name, a quote within any of its texts is escaped, and JSON escapes nothing in a user's name.
func StoredOwner(name string) string { return `"owner":"` + name + `"` }

// HadOwner reports whether an earlier version of a link has that owner.
func (s *Store) HadOwner(ctx context.Context, id link.ID, owner string) (bool, error) {
	n, err := sqldb.First(ctx, s.db.Reader, sqldb.Scalar[int], "SELECT 1 FROM link_history WHERE link_id = ? AND REPLACE(previous, ?, '') <> previous LIMIT 1",
		int64(id), StoredOwner(owner))
	return n == 1, s.db.Failure(err)
}

// ScanHistory scans the columns of HistoryTable.
func ScanHistory(rows *sql.Rows) (archive.Row, error) {
	c, before := &archive.Change{}, ""
	err := rows.Scan(&c.Link, &c.Version, sqldb.ScanTime(&c.At), &c.Actor, &c.Token, &c.Action, &before)
	if err == nil {
		c.Before, err = link.DecodeSnapshot(before)
	}
	return archive.Row{Change: c}, err
}

// BeforeReplacing calls visit for each link that has had text replaced, with what the link was before the
// latest replacement. It holds one snapshot at a time, since they may be large.
func (s *Store) BeforeReplacing(ctx context.Context, ids []link.ID, visit func(link.ID, *link.Snapshot)) error {
	var id, last link.ID
	return s.db.Failure(s.db.Reader.EachIn(ctx, func(rows *sql.Rows) error {
		var previous string
		if err := rows.Scan(&id, &previous); err != nil || id == last {
			return err
		}
		before, err := link.DecodeSnapshot(previous)
		if last = id; err == nil {
			visit(id, before)
		}
		return err
	}, "SELECT link_id, previous FROM link_history WHERE link_id IN (?) AND action = ? ORDER BY link_id DESC, version DESC", sqldb.Int64s(ids), string(link.ReplaceAction)))
}
