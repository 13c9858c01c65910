package clickstore

import (
	"context"
	"database/sql"

	"pith/internal/account/audit"
	"pith/internal/analytics/click"
	"pith/internal/link"
	"pith/internal/store/auditstore"
	"pith/internal/store/sqldb"
)

// ImportedVisitsTable counts the imported visits of each click.Second.
func ImportedVisitsTable() sqldb.Table {
	return sqldb.Table{Name: "imported_visits", Key: "link_id, unix_second", Columns: "link_id, unix_second, visits"}
}

// ImportedVisits returns how many visits have been imported for each of the seconds that has any.
func (s *Store) ImportedVisits(ctx context.Context, past *click.Past) (map[click.Second]int64, error) {
	stored, err := importedVisits(ctx, s.db.Reader, past)
	return stored, s.db.Failure(err)
}

func importedVisits(ctx context.Context, s sqldb.Session, past *click.Past) (map[click.Second]int64, error) {
	times, stored := map[link.ID][]sqldb.Value{}, map[click.Second]int64{}
	for _, second := range past.Seconds() {
		times[second.Link] = append(times[second.Link], second.At)
	}
	for id, list := range times {
		err := s.EachIn(ctx, func(rows *sql.Rows) error {
			var at, visits int64
			err := rows.Scan(&at, &visits)
			stored[click.Second{Link: id, At: at}] = visits
			return err
		}, "SELECT unix_second, visits FROM imported_visits WHERE "+s.InListAndEqual("unix_second", "link_id"), list, int64(id))
		if err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// ImportVisits stores the visits that no earlier import has stored, and returns their number.
func (s *Store) ImportVisits(ctx context.Context, past *click.Past, entries ...audit.Entry) (added int, err error) {
	err = s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		// The lock on the visit counter serializes imports, so that two cannot both add the same visit.
		if err := LockVisits(ctx, tx); err != nil {
			return err
		}
		stored, err := importedVisits(ctx, tx.Session, past)
		if err != nil {
			return err
		}
		visits, raised := past.Beyond(stored)
		if added = len(visits); added == 0 {
			return nil
		}
		var rows [][]sqldb.Value
		for second, n := range raised {
			rows = append(rows, []sqldb.Value{int64(second.Link), second.At, n})
		}
		t := ImportedVisitsTable()
		if _, err := tx.Insert(ctx, t, tx.Upsert(t, "visits = {new.visits}"), rows...); err != nil {
			return err
		}
		if _, _, err = addVisits(ctx, tx, visits); err != nil {
			return err
		}
		return auditstore.Write(ctx, tx, entries...)
	})
	return added, err
}
