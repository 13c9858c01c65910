package search

import (
	"context"
	"database/sql"

	"pith/internal/store/sqldb"
)

// A segment is segmentBlocks consecutive blocks, whose Bloom filters are stored together.
const segmentBlocks = setSize

func segmentOf(block int64) int64 { return block / segmentBlocks }

// segment is a row of search_segments.
type segment struct {
	number int64
	// version is 0 until the row is stored.
	version int64
	// Span covers every link that the segment has ever had.
	Span
	// unfiltered has the blocks that were written after their filters. Every search reads them.
	unfiltered set
	// purged is set while the filters may have bits of purged text.
	purged bool
}

func readSegments(ctx context.Context, s sqldb.Session, where sqldb.Conditions) ([]segment, error) {
	return sqldb.Collect(ctx, s, func(rows *sql.Rows) (g segment, err error) {
		var unfiltered sql.RawBytes
		if err = rows.Scan(&g.number, &g.version, &g.Oldest, &g.Newest, &unfiltered, &g.purged); err == nil {
			copy(g.unfiltered[:], unfiltered)
		}
		return g, err
	}, "SELECT segment, version, oldest, newest, unfiltered, purged FROM search_segments"+where.SQL(), where.Args...)
}

// save begins every transaction that writes to the segment's blocks or filters. It fails if another process
// has saved the segment since g was read. So the indexer needs no lock while it reads and compresses, and
// older text never replaces newer.
func (g segment) save(ctx context.Context, tx *sqldb.Tx) (err error) {
	var saved int64
	row := []sqldb.Value{g.version + 1, g.Oldest, g.Newest, g.unfiltered[:], g.purged, g.number}
	if g.version == 0 {
		t := sqldb.Table{Name: "search_segments", Key: "segment", Columns: "version, oldest, newest, unfiltered, purged, segment"}
		saved, err = tx.Insert(ctx, t, tx.IgnoreConflicts(t), row)
	} else {
		saved, err = tx.Exec(ctx, "UPDATE search_segments SET version = ?, oldest = ?, newest = ?, unfiltered = ?, purged = ? WHERE segment = ? AND version = ?", append(row, g.version)...)
	}
	if err == nil && saved == 0 {
		return sqldb.ErrDoneElsewhere
	}
	return err
}
