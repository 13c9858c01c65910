package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/link"
)

const totalsColumns = "r.link_id, r.starts_at, r.clicks, r.bot_clicks, r.visitors, r.misses"

func rollupsTable(width time.Duration) table {
	t := table{"quarter_rollups", "link_id, starts_at", "link_id, starts_at, clicks, bot_clicks, visitors, misses, detail"}
	if width == click.DayWidth {
		t.name = "day_rollups"
	}
	return t
}

// rollupScanner reads totalsColumns, and then the detail if asked, into one Rollup again and again.
func rollupScanner(width time.Duration, detail bool, visit func(*click.Rollup) error) func(*sql.Rows) error {
	r := &click.Rollup{RollupID: click.RollupID{Width: width}}
	into := []value{(*int64)(&r.Subject), timeColumn{&r.Start}, &r.Clicks, &r.BotClicks, &r.Visitors, &r.Misses}
	if detail {
		into = append(into, (*sql.RawBytes)(&r.Detail))
	}
	return func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		return visit(r)
	}
}

// addToRollups takes increments that share a span's width and start.
func (tx *transaction) addToRollups(ctx context.Context, increments []*click.Increment) error {
	span := increments[0].RollupID
	t := rollupsTable(span.Width)
	subjects := make([]value, len(increments))
	for i, in := range increments {
		subjects[i] = int64(in.Subject)
	}
	old := map[click.Subject]*click.Rollup{}
	err := tx.eachIn(ctx, rollupScanner(span.Width, true, func(r *click.Rollup) error {
		old[r.Subject] = &click.Rollup{Totals: r.Totals, Detail: slices.Clone(r.Detail)}
		return nil
	}), "SELECT "+totalsColumns+", r.detail FROM "+t.name+" r WHERE "+tx.byBothKeys("r.link_id", "r.starts_at"), subjects, micros(span.Start))
	if err != nil {
		return err
	}
	sums := make([]*click.Rollup, len(increments))
	for i, in := range increments {
		if sums[i], err = in.Onto(old[in.Subject]); err != nil {
			return err
		}
	}
	return tx.saveRollups(ctx, span.Width, sums)
}

func (tx *transaction) saveRollups(ctx context.Context, width time.Duration, rollups []*click.Rollup) error {
	t, rows := rollupsTable(width), make([][]value, len(rollups))
	for i, r := range rollups {
		rows[i] = []value{int64(r.Subject), micros(r.Start), r.Clicks, r.BotClicks, r.Visitors, r.Misses, r.Detail}
	}
	_, err := tx.insert(ctx, t, tx.upsert(t,
		"clicks = {new.clicks}, bot_clicks = {new.bot_clicks}, visitors = {new.visitors}, misses = {new.misses}, detail = {new.detail}"), rows...)
	return err
}

// Rollups visits the selection's roll-ups in a range.
func (s *Store) Rollups(ctx context.Context, selection click.Selection, r click.Range, detail bool, visit func(*click.Rollup) error) error {
	query, scan := "SELECT "+totalsColumns, rollupScanner(r.Width, detail, visit)
	if detail {
		query += ", r.detail"
	}
	if len(selection.Subjects) > 0 {
		query += " FROM " + rollupsTable(r.Width).name + " r WHERE r.link_id IN {list} AND r.starts_at >= ? AND r.starts_at < ?"
		return s.dialect.failure(s.reader.eachIn(ctx, scan, query, numbers(selection.Subjects), r.From.UnixMicro(), r.To.UnixMicro()))
	}
	from, args := linkRollups(selection.Scope, r)
	return s.dialect.failure(s.reader.each(ctx, scan, query+from, args...))
}

// LinkTotals visits each of the scope's links that has roll-ups in a range, with their sum.
func (s *Store) LinkTotals(ctx context.Context, scope click.Scope, r click.Range, visit func(link.ID, click.Totals)) error {
	from, args := linkRollups(scope, r)
	return s.dialect.failure(s.reader.each(ctx, func(rows *sql.Rows) error {
		var id link.ID
		var t click.Totals
		err := rows.Scan(&id, &t.Clicks, &t.BotClicks, &t.Visitors)
		visit(id, t)
		return err
	}, "SELECT r.link_id, SUM(r.clicks), SUM(r.bot_clicks), SUM(r.visitors)"+from+" GROUP BY r.link_id", args...))
}

// linkRollups selects, as r, the roll-ups of the links that are in a scope.
func linkRollups(scope click.Scope, r click.Range) (from string, args []value) {
	from = " FROM " + rollupsTable(r.Width).name + " r"
	var where conditions
	where.add("r.link_id + 0 > 0 AND r.starts_at >= ? AND r.starts_at < ?", r.From.UnixMicro(), r.To.UnixMicro())
	if scope.Tag != "" {
		from += " JOIN link_tags t ON t.link_id = r.link_id"
		where.add("t.tag = ?", scope.Tag)
	}
	if scope.Domain != nil || scope.Reach != nil {
		from += " JOIN links l ON l.id = r.link_id"
	}
	if scope.Domain != nil {
		where.add("l.domain = ?", *scope.Domain)
	}
	if scope.Reach != nil {
		term, args := within(scope.Reach)
		where.add(term, args...)
	}
	return from + where.sql(), where.args
}
