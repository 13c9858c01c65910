package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/link"
	"pith/internal/transfer/archive"
)

const (
	// dumpTimeout stands in for readTimeout, since rows are read only as fast as the file is.
	dumpTimeout = 24 * time.Hour
	// journalPage keeps a page of the largest batches to a few megabytes.
	journalPage = 8
)

// dump is one snapshot being read.
type dump struct {
	session
	archive.Part
	row func(archive.Row) error
}

// Dump reads from one snapshot, except on Citus, whose shards have one each.
func (s *Store) Dump(ctx context.Context, part archive.Part, instance func(*archive.Instance) error, row func(archive.Row) error) error {
	ctx, cancel := context.WithTimeout(ctx, dumpTimeout)
	defer cancel()
	var theirs error // which is not the database's fault
	d := &dump{Part: part, row: func(r archive.Row) error {
		theirs = row(r)
		return theirs
	}}
	err := s.inSnapshot(ctx, func(snapshot session) error {
		d.session = snapshot
		in, err := d.instance(ctx)
		if err == nil {
			theirs = instance(in)
			err = theirs
		}
		for _, section := range []func(context.Context) error{d.links, d.tombstones, d.importedRows, d.domainFigures, d.journal} {
			if err == nil {
				err = section(ctx)
			}
		}
		return err
	})
	if theirs != nil {
		return theirs
	}
	return s.dialect.failure(err)
}

func (s *Store) inSnapshot(ctx context.Context, read func(session) error) error {
	options, patience := &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, ""
	switch s.dialect.family {
	case sqliteFamily:
		options = nil
	case postgresFamily:
		patience = "SET LOCAL idle_in_transaction_session_timeout = '10min'"
	case mysqlFamily:
		patience = "SET SESSION net_write_timeout = 600"
	}
	tx, err := s.snapshots.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it has changed nothing
	snapshot := session{db: tx, dialect: s.dialect, lungs: s.lungs}
	if patience != "" {
		if _, err := snapshot.exec(ctx, patience); err != nil {
			return err
		}
	}
	return read(snapshot)
}

// selection narrows a query that has fromLinks.
func (d *dump) selection() (joins string, where conditions) {
	if d.Filter == nil {
		return "", where
	}
	return d.filterLinks(*d.Filter, d.Now)
}

// selected returns those of ids whose links exist and are in the dump.
func (d *dump) selected(ctx context.Context, ids []link.ID) (map[link.ID]bool, error) {
	joins, where := d.selection()
	where.terms = append([]string{"l.id IN {list}"}, where.terms...)
	set := map[link.ID]bool{}
	return set, d.eachIn(ctx, func(rows *sql.Rows) error {
		id, err := scalar[link.ID](rows)
		set[id] = true
		return err
	}, "SELECT l.id"+fromLinks+joins+where.sql(), numbers(ids), where.args...)
}

// emit passes on the Row that scan makes of each result.
func (d *dump) emit(ctx context.Context, scan func(*sql.Rows) (archive.Row, error), query string, args ...value) error {
	return d.each(ctx, func(rows *sql.Rows) error {
		row, err := scan(rows)
		if err != nil {
			return err
		}
		return d.row(row)
	}, query, args...)
}

// links goes a page at a time, each followed by what belongs to it.
func (d *dump) links(ctx context.Context) error {
	for last := link.ID(0); ; {
		joins, where := d.selection()
		where.add("l.id > ?", int64(last))
		var ids []value
		err := d.emit(ctx, func(rows *sql.Rows) (archive.Row, error) {
			l, err := scanLink(rows)
			if err == nil {
				last, ids = l.ID, append(ids, int64(l.ID))
			}
			return archive.Row{Link: l}, err
		}, selectLinks()+joins+where.sql()+" ORDER BY l.id LIMIT ?", append(where.args, maxInList)...)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := d.belongings(ctx, ids); err != nil {
			return err
		}
	}
}

func (d *dump) belongings(ctx context.Context, ids []value) error {
	theirs := "link_id IN " + marks(len(ids))
	err := d.emit(ctx, scanChange, "SELECT "+historyTable().columns+" FROM link_history WHERE "+theirs+" ORDER BY link_id, version", ids...)
	if err == nil {
		err = d.visits(ctx, theirs, ids)
	}
	if err == nil {
		err = d.emit(ctx, scanSecond, "SELECT link_id, unix_second, visits FROM imported_visits WHERE "+theirs+" ORDER BY link_id, unix_second", ids...)
	}
	if err != nil {
		return err
	}
	return d.rollups(ctx, theirs, ids...)
}

func (d *dump) visits(ctx context.Context, theirs string, ids []value) error {
	long := map[linkText]string{}
	err := d.each(ctx, func(rows *sql.Rows) error {
		var named linkText
		var url string
		err := rows.Scan(&named.link, &named.text, &url)
		long[named] = url
		return err
	}, "SELECT link_id, name, url FROM visit_destinations WHERE "+theirs, ids...)
	if err != nil {
		return err
	}
	return d.eachPack(ctx, func(p *click.Pack) (failure error) {
		err := p.Each(func(v *click.Visit) {
			if v.Destination = cmp.Or(long[linkText{v.Link, v.Destination}], v.Destination); failure == nil {
				failure = d.row(archive.Row{Visit: new(*v)})
			}
		})
		return cmp.Or(failure, err)
	}, " WHERE "+theirs+" ORDER BY link_id, id", ids...)
}

func scanChange(rows *sql.Rows) (archive.Row, error) {
	c, before := &archive.Change{}, ""
	err := rows.Scan(&c.Link, &c.Version, timeColumn{&c.At}, &c.Actor, &c.Action, &before)
	if err == nil {
		c.Before, err = link.DecodeSnapshot(before)
	}
	return archive.Row{Change: c}, err
}

func scanSecond(rows *sql.Rows) (archive.Row, error) {
	s := &archive.Second{}
	return archive.Row{Second: s}, rows.Scan(&s.Link, &s.At, &s.Visits)
}

func (d *dump) rollups(ctx context.Context, condition string, args ...value) error {
	for _, width := range []time.Duration{click.DayWidth, click.QuarterWidth} {
		err := d.each(ctx, rollupScanner(width, true, func(r *click.Rollup) error { return d.row(archive.Row{Rollup: r}) }),
			"SELECT "+totalsColumns+", r.detail FROM "+rollupsTable(width).name+" r WHERE r."+condition+" ORDER BY r.link_id, r.starts_at", args...)
		if err != nil {
			return err
		}
	}
	return nil
}
