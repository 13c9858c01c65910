package clickstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"pith/internal/analytics/block"
	"pith/internal/analytics/rollup"
	"pith/internal/base/fault"
	"pith/internal/base/yield"
	"pith/internal/store/sqldb"
)

const (
	labelColumns = "day_id, id, run, first_link, last_link, first_at, last_at, first_id, last_id, listed_from, weight"
	// blocksPerQuery keeps a query short, and a server's answer to a few megabytes.
	blocksPerQuery = 16
)

// errMoved means that blocks were rewritten between reading their labels and reading them. Within a
// snapshot that happens only on Citus, whose shards have separate ones.
var errMoved error = fault.New(fault.Unavailable, "", "some visits were being rearranged; try again")

// moved reports whether another process has rewritten the blocks that some work was based on.
func moved(err error) bool { return errors.Is(err, errMoved) || errors.Is(err, sqldb.ErrDoneElsewhere) }

// readLabels returns the labels that meet where, of the blocks that may have any of the links.
func readLabels(ctx context.Context, s sqldb.Session, links block.Links, where sqldb.Conditions) (labels []block.Label, _ error) {
	if links != nil && len(links) == 0 {
		return nil, nil
	}
	var l block.Label
	var filter block.LinkFilter
	columns := labelColumns
	into := []sqldb.Value{&l.Day, &l.ID, &l.Run, (*int64)(&l.FirstLink), (*int64)(&l.LastLink), &l.FirstAt, &l.LastAt, &l.FirstID, &l.LastID, &l.ListedFrom, &l.Weight}
	if links != nil {
		where.Add("last_link >= ? AND first_link <= ?", int64(links[0]), int64(links[len(links)-1]))
		columns, into = columns+", link_filter", append(into, (*sql.RawBytes)(&filter))
	}
	err := s.Each(ctx, func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err // the previous row's filter may point into memory that is gone
		}
		if links == nil || filter.MayHaveAny(links.Between(l.FirstLink, l.LastLink)) {
			labels = append(labels, l)
		}
		return nil
	}, "SELECT "+columns+" FROM visit_blocks"+where.SQL(), where.Args...)
	return labels, err
}

func ofDay(id int64) sqldb.Conditions { return sqldb.Where("day_id = ?", id) }

// ofDayWithin selects a day's blocks that may have visits in the quarters [from, to).
func ofDayWithin(id int64, from, to rollup.Quarter) sqldb.Conditions {
	return ofDay(id).And(sqldb.Where("last_at >= ? AND first_at < ?", from.Start().UnixMicro(), to.Start().UnixMicro()))
}

// readBlocks calls visit for each labelled block, in any order. visit must not use the session.
func readBlocks(ctx context.Context, s sqldb.Session, labels []block.Label, details bool, visit func(*block.Reader)) error {
	r := block.NewReader(yield.From(ctx))
	defer r.Release()
	var b block.Block
	query, into := "SELECT id, facts", []sqldb.Value{&b.ID, (*sql.RawBytes)(&b.Facts)}
	if details {
		query, into = query+", details", append(into, (*sql.RawBytes)(&b.Details))
	}
	for len(labels) > 0 {
		var ids sqldb.List
		for len(ids) < min(len(labels), blocksPerQuery) && labels[len(ids)].Day == labels[0].Day {
			ids = append(ids, labels[len(ids)].ID)
		}
		part, found := labels[:len(ids)], 0
		err := s.Each(ctx, func(rows *sql.Rows) error {
			if err := rows.Scan(into...); err != nil {
				return err
			}
			b.Label, found = part[slices.IndexFunc(part, func(l block.Label) bool { return l.ID == b.ID })], found+1
			if r.Open(&b) == nil {
				visit(r)
			}
			return r.Err()
		}, query+" FROM visit_blocks WHERE "+s.InListAndEqual("id", "day_id"), ids, part[0].Day)
		if err == nil && found < len(part) {
			err = errMoved
		}
		if labels = labels[len(part):]; err != nil {
			return err
		}
	}
	return nil
}

// insertBlocks stores blocks as one run of each day, with shift added to their visits' IDs.
func insertBlocks(ctx context.Context, tx *sqldb.Tx, blocks []block.Block, run, shift int64) error {
	t := sqldb.Table{Name: "visit_blocks", Key: "day_id, id", Columns: labelColumns + ", link_filter, facts, details"}
	rows := make([][]sqldb.Value, len(blocks))
	for i, b := range blocks {
		rows[i] = []sqldb.Value{
			b.Day, newID(), run, int64(b.FirstLink), int64(b.LastLink), b.FirstAt, b.LastAt, b.FirstID + shift, b.LastID + shift, b.ListedFrom, b.Weight,
			[]byte(b.LinkFilter), b.Facts, b.Details,
		}
	}
	return insertLarge(ctx, tx, t, "", rows)
}

// insertLarge inserts rows that hold much data, a few to a statement, since work can yield only between
// statements.
func insertLarge(ctx context.Context, tx *sqldb.Tx, t sqldb.Table, ending string, rows [][]sqldb.Value) error {
	const statementBytes = 128 << 10
	for start, end, bytes := 0, 0, 0; end < len(rows); {
		for _, value := range rows[end] {
			data, _ := value.([]byte)
			bytes += len(data) + 100
		}
		if end++; bytes >= statementBytes || end == len(rows) {
			if _, err := tx.Insert(ctx, t, ending, rows[start:end]...); err != nil {
				return err
			}
			start, bytes = end, 0
		}
	}
	return nil
}

// deleteBlocks deletes blocks of one day, and fails if any has been deleted already.
func deleteBlocks(ctx context.Context, tx *sqldb.Tx, labels []block.Label) error {
	for len(labels) > 0 {
		var ids sqldb.List
		for weight := int64(0); len(ids) < min(len(labels), sqldb.MaxInList) && weight < block.MaxVisits*32; {
			ids, weight = append(ids, labels[len(ids)].ID), weight+labels[len(ids)].Weight
		}
		err := tx.ExecExpecting(ctx, len(ids), "DELETE FROM visit_blocks WHERE "+tx.InListAndEqual("id", "day_id"), ids, labels[0].Day)
		if labels = labels[len(ids):]; err != nil {
			return err
		}
	}
	return nil
}

// rewrite replaces some blocks of a day with one run of their visits. edit, if set, changes the visits first,
// and reports whether to go on. also, if set, runs first in the same transaction.
func (s *Store) rewrite(ctx context.Context, d block.Day, labels []block.Label, edit func(*block.Table) bool, also sqldb.TxFunc) error {
	var t block.Table
	t.Grow(int(min(weightOf(labels)/64, int64(len(labels))*block.MaxVisits)))
	err := readBlocks(ctx, s.db.Reader, labels, true, func(r *block.Reader) { t.AddBlock(r) })
	if err != nil || edit != nil && !edit(&t) {
		return err
	}
	task := yield.From(ctx)
	blocks, run := t.Sort(task).Blocks([]block.Day{d}, task), labels[0].Run
	// Each erasure splits off a small block. As a run of its own it is merged with others, which a large run is not.
	erased := 0
	for edit != nil && erased < len(blocks)-1 && blocks[erased].AllErased() {
		erased++
	}
	return s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		if also != nil {
			if err := also(ctx, tx); err != nil {
				return err
			}
		}
		if err := deleteBlocks(ctx, tx, labels); err != nil {
			return err
		}
		if err := insertBlocks(ctx, tx, blocks[:erased], newID(), 0); err != nil {
			return err
		}
		return insertBlocks(ctx, tx, blocks[erased:], run, 0)
	})
}

func weightOf(labels []block.Label) (weight int64) {
	for _, l := range labels {
		weight += l.Weight
	}
	return weight
}
