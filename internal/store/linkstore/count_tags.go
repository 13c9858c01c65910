package linkstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// eachTag visits each tag of each link that matches, with the link as totals. They have no clicks unless withClicks
// is set. A join with link_tags would read the links in random order, and each once for every tag that it has.
func (s *Store) eachTag(ctx context.Context, f link.Filter, now time.Time, withClicks bool, visit func(tag string, one link.Totals)) error {
	var joined string
	one := link.Totals{Links: 1}
	columns, into := "l.tags", []sqldb.Value{&joined}
	if withClicks {
		columns, into = columns+", COALESCE(c.clicks, 0), COALESCE(c.bot_clicks, 0)", append(into, &one.Clicks, &one.BotClicks)
	}
	return EachMatch(ctx, s.searchReaders(), link.Selection{Filter: f}, now, columns, func(rows *sql.Rows) error {
		err := rows.Scan(into...)
		for _, tag := range sqldb.Lines(joined) {
			visit(tag, one)
		}
		return err
	})
}

// Tags returns the tags of the links that match, in any order.
func (s *Store) Tags(ctx context.Context, f link.Filter, now time.Time) (tags []link.TagUse, err error) {
	totals := map[string]link.Totals{}
	err = s.withCountSlot(ctx, func() error {
		return s.eachTag(ctx, f, now, true, func(tag string, one link.Totals) { totals[tag] = totals[tag].Plus(one) })
	})
	for tag, total := range totals {
		tags = append(tags, link.TagUse{Tag: tag, Totals: total})
	}
	return tags, s.db.Failure(err)
}

// CountTags returns a page of tags.
func (s *Store) CountTags(ctx context.Context, q link.TagQuery) (tags []link.TagCount, err error) {
	err = s.withCountSlot(ctx, func() (err error) {
		if q.Links.Reach != nil {
			tags, err = s.tagsOfLinks(ctx, q)
		} else {
			tags, err = s.tagsInOrder(ctx, q)
		}
		return err
	})
	return tags, s.db.Failure(err)
}

// tagsInOrder reads link_tags until the page is full, and so only the links that have the page's tags.
func (s *Store) tagsInOrder(ctx context.Context, q link.TagQuery) (tags []link.TagCount, err error) {
	from := " FROM link_tags t" + s.db.UseIndex(primaryKey) + s.db.JoinByKey(sqldb.Join{Table: "links", Alias: "l", Key: "id", Value: "t.link_id"})
	visible := withoutIndex(besidesTags(s.db.Dialect, q.Links, time.Time{}), expectMost)
	rows := q.Limit
	if q.Search != "" {
		rows = link.MaxPage
	}
	for after := q.After; len(tags) < q.Limit; {
		where := sqldb.Where("t.tag > ?", after).And(visible)
		found, err := sqldb.Collect(ctx, s.db.LongReader().Replanning(), func(rows *sql.Rows) (t link.TagCount, err error) {
			err = rows.Scan(&t.Name, &t.Links)
			return t, err
		}, "SELECT t.tag, COUNT(*)"+from+where.SQL()+" GROUP BY t.tag ORDER BY t.tag LIMIT "+s.db.RowCount(), append(where.Args, rows)...)
		for _, t := range found {
			if after = t.Name; q.Wants(t.Name) && len(tags) < q.Limit {
				tags = append(tags, t)
			}
		}
		if err != nil || len(found) < rows {
			return tags, err
		}
	}
	return tags, nil
}

// tagsOfLinks reads a member's links, which may be few among millions. It holds at most two pages of tags.
func (s *Store) tagsOfLinks(ctx context.Context, q link.TagQuery) (tags []link.TagCount, err error) {
	counts, pastPage := map[string]int64{}, ""
	trim := func() []string {
		names := slices.Sorted(maps.Keys(counts))
		if len(names) <= q.Limit {
			return names
		}
		pastPage = names[q.Limit]
		maps.DeleteFunc(counts, func(name string, _ int64) bool { return name >= pastPage })
		return names[:q.Limit]
	}
	err = s.eachTag(ctx, q.Links, time.Time{}, false, func(tag string, _ link.Totals) {
		if (pastPage == "" || tag < pastPage) && q.Wants(tag) {
			counts[tag]++
		}
		if len(counts) > 2*q.Limit {
			trim()
		}
	})
	for _, name := range trim() {
		tags = append(tags, link.TagCount{Name: name, Links: counts[name]})
	}
	return tags, err
}
