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
	return sqldb.Table{Name: "link_history", Key: "link_id, version", Columns: "link_id, version, changed_at, actor, action, previous"}
}

// Events returns a link's events with versions in (after, upTo], each without its After.
func (s *Store) Events(ctx context.Context, id link.ID, after, upTo int64, oldestFirst bool, limit int) ([]link.Event, error) {
	order := "DESC"
	if oldestFirst {
		order = "ASC"
	}
	events, err := collectPage(ctx, s.db.Reader, func(rows *sql.Rows) (e link.Event, err error) {
		var before string
		if err = rows.Scan(&e.Version, sqldb.ScanTime(&e.At), &e.Actor, &e.Action, &before); err == nil {
			e.Before, err = link.DecodeSnapshot(before)
		}
		return e, err
	}, "SELECT version, changed_at, actor, action, previous FROM link_history WHERE link_id = ? AND version > ? AND version <= ?"+
		" ORDER BY version "+order+" LIMIT ?", int64(id), after, upTo, limit)
	return events, s.db.Failure(err)
}

// ScanChange scans the columns of HistoryTable.
func ScanChange(rows *sql.Rows) (archive.Row, error) {
	c, before := &archive.Change{}, ""
	err := rows.Scan(&c.Link, &c.Version, sqldb.ScanTime(&c.At), &c.Actor, &c.Action, &before)
	if err == nil {
		c.Before, err = link.DecodeSnapshot(before)
	}
	return archive.Row{Change: c}, err
}
