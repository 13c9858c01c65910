package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"pith/internal/link"
)

// Modify applies change to each link in one transaction.
func (s *Store) Modify(ctx context.Context, ids []link.ID, edit link.Edit, change func(*link.Link) link.Verdict) (revisions []link.Revision, err error) {
	write := s.write
	if len(ids) > 1 {
		write = s.writeInBackground
	}
	err = write(ctx, func(ctx context.Context, tx *transaction) (err error) {
		revisions, err = tx.modifyLinks(ctx, ids, edit, change)
		return err
	})
	return revisions, err
}

func (tx *transaction) modifyLinks(ctx context.Context, ids []link.ID, edit link.Edit, change func(*link.Link) link.Verdict) ([]link.Revision, error) {
	links, err := tx.lockLinks(ctx, ids)
	if err != nil {
		return nil, err
	}
	var revisions []link.Revision
	var news news
	var erased []value
	var history [][]value
	for _, old := range links {
		l := old.Clone()
		verdict := change(l)
		if verdict == link.Keep {
			continue
		}
		l.Version = edit.Takes.After(old.Version)
		targets, err := tx.moveKeys(ctx, old, l, edit.Takes, &news)
		if err != nil {
			return nil, err
		}
		revisions = append(revisions, link.Revision{Targets: targets})
		news.links = append(news.links, linkChange{old, l, edit.Actor})

		if verdict == link.Erase {
			l.Tags, erased = nil, append(erased, int64(l.ID))
		} else {
			history = append(history, []value{int64(l.ID), l.Version, micros(tx.store.now()), edit.Actor, string(edit.Action), old.Snapshot().Encode()})
			err = tx.update(ctx, linksTable(), linkRow(l))
		}
		if err == nil {
			err = tx.moveClaims(ctx, old.Claims(), l.Claims())
		}
		if err == nil {
			err = tx.moveTags(ctx, old, l)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := tx.eraseLinks(ctx, erased); err != nil || len(revisions) == 0 {
		return nil, err
	}
	if _, err := tx.insert(ctx, historyTable(), "", history...); err != nil {
		return nil, err
	}
	return revisions, tx.publish(ctx, news)
}

// moveKeys rewrites the keys that the link had, and takes those that it has gained. A link that was
// deleted had none: they may be another's by now.
func (tx *transaction) moveKeys(ctx context.Context, old, l *link.Link, takes link.Takes, news *news) (targets []*link.Target, err error) {
	if old.Deleted() && l.Deleted() && l.TakenDown {
		return tx.markTombstones(ctx, l, news)
	}
	had := old.Keys()
	gained := slices.DeleteFunc(l.Keys(), func(key string) bool { return slices.Contains(had, key) })
	if taken, err := tx.takeAll(ctx, l, gained, takes); err != nil {
		return nil, err
	} else if taken != "" {
		return nil, link.ErrKeyTaken
	}
	for i, key := range slices.Concat(had, gained) {
		record := l.Record(key, tx.store.now())
		if i < len(had) {
			if err := tx.update(ctx, keysTable(), keyRow(record)); err != nil {
				return nil, err
			}
		} else if takes[key] == 0 {
			news.count(link.ForeignScheme, key)
		}
		news.changed(l, key)
		targets = append(targets, record.Target)
	}
	return targets, nil
}

func (tx *transaction) lockLinks(ctx context.Context, ids []link.ID) (links []*link.Link, err error) {
	err = tx.lockIn(ctx, appendLink(&links), selectLinks()+" WHERE l.id IN {list} ORDER BY l.id", numbers(slices.Sorted(slices.Values(ids))))
	return links, err
}

func (tx *transaction) moveClaims(ctx context.Context, old, now []link.Claim) error {
	for _, c := range old {
		if i := slices.Index(now, c); i >= 0 {
			now = slices.Delete(now, i, i+1)
		} else if err := tx.releaseClaim(ctx, c.Hash, c.Value); err != nil {
			return err
		}
	}
	_, err := tx.takeClaims(ctx, now)
	return err
}

func (tx *transaction) moveTags(ctx context.Context, old, l *link.Link) error {
	for _, tag := range old.Tags {
		if !slices.Contains(l.Tags, tag) {
			if _, err := tx.exec(ctx, "DELETE FROM link_tags WHERE tag = ? AND created_at = ? AND link_id = ?", tagRow(old, tag)...); err != nil {
				return err
			}
		}
	}
	var added [][]value
	for _, tag := range l.Tags {
		if !slices.Contains(old.Tags, tag) {
			added = append(added, tagRow(l, tag))
		}
	}
	_, err := tx.insert(ctx, tagsTable(), "", added...)
	return err
}

// eraseLinks leaves the links' visits, which may be millions, for SweepVisits.
func (tx *transaction) eraseLinks(ctx context.Context, ids []value) error {
	if len(ids) == 0 {
		return nil
	}
	var visited [][]value
	err := tx.eachIn(ctx, func(rows *sql.Rows) error {
		id, err := scalar[int64](rows)
		visited = append(visited, []value{id})
		return err
	}, "SELECT link_id FROM link_clicks WHERE link_id IN {list} AND (first_at IS NOT NULL OR bot_clicks > 0)", ids)
	if err != nil {
		return err
	}
	if _, err := tx.insert(ctx, table{"purged_links", "link_id", "link_id"}, "", visited...); err != nil {
		return err
	}
	for _, rows := range []string{"links WHERE id", "link_clicks WHERE link_id", "link_history WHERE link_id"} {
		if err := tx.execIn(ctx, "DELETE FROM "+rows+" IN {list}", ids); err != nil {
			return err
		}
	}
	return tx.requestScrub(ctx)
}
