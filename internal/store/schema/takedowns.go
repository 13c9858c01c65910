package schema

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/account"
	"pith/internal/link"
	"pith/internal/store/linkstore"
	"pith/internal/store/sqldb"
)

// markOldTakedowns is the migration step that marks the links which an admin disabled or deleted
// under schema 1.
func markOldTakedowns(ctx context.Context, s sqldb.Session) error {
	return EachOldTakedown(ctx, s, func(id link.ID) error { return markOldTakedown(ctx, s, id) })
}

// EachOldTakedown finds takedowns in the history, since schema 1 has no mark for them.
func EachOldTakedown(ctx context.Context, s sqldb.Session, visit func(link.ID) error) error {
	names, err := sqldb.Collect(ctx, s, sqldb.Scalar[string], "SELECT name FROM users WHERE user_role = ?", string(account.AdminRole))
	if err != nil {
		return err
	}
	admins := link.Set{}
	for _, name := range names {
		admins[name] = true
	}
	for after := link.ID(0); ; {
		stopped, err := sqldb.Collect(ctx, s, sqldb.Scalar[link.ID],
			"SELECT id FROM links WHERE id > ? AND (disabled OR deleted_at IS NOT NULL) ORDER BY id LIMIT ?", int64(after), sqldb.MaxInList)
		if err != nil || len(stopped) == 0 {
			return err
		}
		after = stopped[len(stopped)-1]
		found := link.Takedowns{}
		err = s.EachIn(ctx, func(rows *sql.Rows) error {
			row, err := linkstore.ScanChange(rows)
			if err == nil {
				found.Replay(row.Change.Link, row.Change.Event, admins)
			}
			return err
		}, "SELECT "+linkstore.HistoryTable().Columns+" FROM link_history WHERE link_id IN (?) ORDER BY link_id, version", sqldb.Int64s(stopped))
		if err != nil {
			return err
		}
		for id := range found {
			if err := visit(id); err != nil {
				return err
			}
		}
	}
}

// markOldTakedown names its columns, since a later schema may have more.
func markOldTakedown(ctx context.Context, s sqldb.Session, id link.ID) error {
	l, err := sqldb.First(ctx, s, func(rows *sql.Rows) (*link.Link, error) {
		l := &link.Link{ID: id}
		var aliases, encoded string
		if err := rows.Scan(&l.Domain, &l.Key, &aliases, sqldb.ScanTime(&l.DeletedAt), &encoded); err != nil {
			return nil, err
		}
		controls, err := link.DecodeControls(encoded)
		if controls != nil {
			l.Controls = *controls
		}
		l.Aliases, l.TakenDown = sqldb.Lines(aliases), true
		return l, err
	}, "SELECT domain, link_key, aliases, deleted_at, controls FROM links WHERE id = ?", int64(id))
	if l == nil || err != nil {
		return err
	}
	for _, key := range append([]string{l.Key}, l.Aliases...) {
		_, err := s.Exec(ctx, "UPDATE link_keys SET controls = ?, recyclable_from = NULL WHERE link_key = ? AND domain = ? AND link_id = ?",
			l.Record(key, time.Time{}).Controls.Encode(), key, l.Domain, int64(id))
		if err != nil {
			return err
		}
	}
	_, err = s.Exec(ctx, "UPDATE links SET controls = ? WHERE id = ?", l.Encode(), int64(id))
	return err
}
