package archivestore

import (
	"context"
	"database/sql"

	"pith/internal/link"
	"pith/internal/store/linkstore"
	"pith/internal/store/sqldb"
	"pith/internal/transfer/archive"
)

// bulkChanges emits the records that undoing needs, unless the export has a filter.
func (d *dump) bulkChanges(ctx context.Context) error {
	if d.Filter != nil {
		return nil
	}
	err := d.emit(ctx, func(rows *sql.Rows) (archive.Row, error) {
		c, err := linkstore.ScanChange(rows)
		return archive.Row{BulkChange: c}, err
	}, "SELECT "+linkstore.ChangesTable().Columns+" FROM bulk_changes ORDER BY id")
	var last link.ChangeEntry
	for read := sqldb.MaxInList; read == sqldb.MaxInList && err == nil; {
		after, args := d.ComparePair("change_id", "link_id", ">", string(last.Change), int64(last.Link))
		read = 0
		err = d.emit(ctx, func(rows *sql.Rows) (row archive.Row, err error) {
			read++
			last, err = linkstore.ScanChangeEntry(rows)
			return archive.Row{BulkEntry: &last}, err
		}, "SELECT "+linkstore.ChangeEntriesTable().Columns+" FROM bulk_change_links WHERE "+after+" ORDER BY change_id, link_id LIMIT ?", append(args, sqldb.MaxInList)...)
	}
	return err
}

// restoreBulkChanges ignores a record that the file repeats.
func restoreBulkChanges(ctx context.Context, tx *sqldb.Tx, rows []archive.Row) error {
	changes, entries := tableRows{Table: linkstore.ChangesTable()}, tableRows{Table: linkstore.ChangeEntriesTable()}
	for _, r := range rows {
		if r.BulkChange != nil {
			changes.add(linkstore.ChangeRow(r.BulkChange)...)
		} else if r.BulkEntry != nil {
			entries.add(linkstore.ChangeEntryRow(*r.BulkEntry)...)
		}
	}
	return insertMissing(ctx, tx, changes, entries)
}
