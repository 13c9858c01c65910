package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/account"
	"pith/internal/link"
)

// markTombstones passes the takedown of a link that was deleted earlier on to those of its keys that
// no other link has taken since.
func (tx *transaction) markTombstones(ctx context.Context, l *link.Link, news *news) (targets []*link.Target, err error) {
	for _, key := range append([]string{l.Key}, l.Aliases...) {
		holder, err := first(ctx, tx.session, scanTarget, selectTarget+tx.forUpdate, key, l.Domain)
		if err != nil {
			return nil, err
		}
		if holder == nil || holder.LinkID != l.ID {
			continue
		}
		record := l.Record(key, tx.store.now())
		if err := tx.update(ctx, keysTable(), keyRow(record)); err != nil {
			return nil, err
		}
		news.changed(l, key)
		targets = append(targets, record.Target)
	}
	return targets, nil
}

// markOldTakedowns is the migration step that marks the links which an admin disabled or deleted
// under schema 1.
func (s session) markOldTakedowns(ctx context.Context) error {
	return s.eachOldTakedown(ctx, func(id link.ID) error { return s.markOldTakedown(ctx, id) })
}

// eachOldTakedown finds takedowns in the history, since schema 1 has no mark for them.
func (s session) eachOldTakedown(ctx context.Context, visit func(link.ID) error) error {
	names, err := collect(ctx, s, scalar[string], "SELECT name FROM users WHERE user_role = ?", string(account.AdminRole))
	if err != nil {
		return err
	}
	admins := link.Set{}
	for _, name := range names {
		admins[name] = true
	}
	for after := link.ID(0); ; {
		stopped, err := collect(ctx, s, scalar[link.ID],
			"SELECT id FROM links WHERE id > ? AND (disabled OR deleted_at IS NOT NULL) ORDER BY id LIMIT ?", int64(after), maxInList)
		if err != nil || len(stopped) == 0 {
			return err
		}
		after = stopped[len(stopped)-1]
		found := link.Takedowns{}
		err = s.eachIn(ctx, func(rows *sql.Rows) error {
			row, err := scanChange(rows)
			if err == nil {
				found.Replay(row.Change.Link, row.Change.Event, admins)
			}
			return err
		}, "SELECT "+historyTable().columns+" FROM link_history WHERE link_id IN {list} ORDER BY link_id, version", numbers(stopped))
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
func (s session) markOldTakedown(ctx context.Context, id link.ID) error {
	l, err := first(ctx, s, func(rows *sql.Rows) (*link.Link, error) {
		l := &link.Link{ID: id}
		var aliases, encoded string
		if err := rows.Scan(&l.Domain, &l.Key, &aliases, timeColumn{&l.DeletedAt}, &encoded); err != nil {
			return nil, err
		}
		controls, err := link.DecodeControls(encoded)
		if controls != nil {
			l.Controls = *controls
		}
		l.Aliases, l.TakenDown = lines(aliases), true
		return l, err
	}, "SELECT domain, link_key, aliases, deleted_at, controls FROM links WHERE id = ?", int64(id))
	if l == nil || err != nil {
		return err
	}
	for _, key := range append([]string{l.Key}, l.Aliases...) {
		_, err := s.exec(ctx, "UPDATE link_keys SET controls = ?, recyclable_from = NULL WHERE link_key = ? AND domain = ? AND link_id = ?",
			l.Record(key, time.Time{}).Controls.Encode(), key, l.Domain, int64(id))
		if err != nil {
			return err
		}
	}
	_, err = s.exec(ctx, "UPDATE links SET controls = ? WHERE id = ?", l.Encode(), int64(id))
	return err
}
