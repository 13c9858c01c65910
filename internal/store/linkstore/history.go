package sqlstore

import (
	"context"
	"database/sql"

	"pith/internal/link"
)

func historyTable() table {
	return table{"link_history", "link_id, version", "link_id, version, changed_at, actor, action, previous"}
}

// Events returns a link's events with versions in (after, upTo], each without its After.
func (s *Store) Events(ctx context.Context, id link.ID, after, upTo int64, oldestFirst bool, limit int) ([]link.Event, error) {
	order := "DESC"
	if oldestFirst {
		order = "ASC"
	}
	events, err := collectPage(ctx, s.reader, func(rows *sql.Rows) (e link.Event, err error) {
		var before string
		if err = rows.Scan(&e.Version, timeColumn{&e.At}, &e.Actor, &e.Action, &before); err == nil {
			e.Before, err = link.DecodeSnapshot(before)
		}
		return e, err
	}, "SELECT version, changed_at, actor, action, previous FROM link_history WHERE link_id = ? AND version > ? AND version <= ?"+
		" ORDER BY version "+order+" LIMIT ?", int64(id), after, upTo, limit)
	return events, s.dialect.failure(err)
}
