package clickstore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/store/sqldb"
)

// visitorRetention is how long a day's visitor tokens are kept, which is longer than any backlog of clicks
// lasts.
const visitorRetention = 3 * 24 * time.Hour

// addVisitors records the visitors of one day, and removes from each VisitorSet the visitors who were recorded
// before. A subject's first tokens share a row of rosters, and each further token has a row of sightings.
func addVisitors(ctx context.Context, tx *sqldb.Tx, sets []*click.VisitorSet) error {
	day, subjects, rosters := sets[0].Day, make([]sqldb.Value, len(sets)), map[click.Subject][]byte{}
	for i, c := range sets {
		subjects[i] = int64(c.Subject)
	}
	err := tx.EachIn(ctx, func(rows *sql.Rows) error {
		var subject click.Subject
		var roster []byte
		err := rows.Scan(&subject, &roster)
		rosters[subject] = roster
		return err
	}, "SELECT link_id, tokens FROM rosters WHERE "+tx.InListAndEqual("link_id", "seen_on"), subjects, day)
	if err != nil {
		return err
	}
	var rows [][]sqldb.Value
	var tokens []int64
	for _, c := range sets {
		roster, rest := c.AddInline(rosters[c.Subject])
		if tokens = append(tokens, rest...); len(roster) > len(rosters[c.Subject]) {
			rows = append(rows, []sqldb.Value{day, int64(c.Subject), roster})
		}
	}
	t := sqldb.Table{Name: "rosters", Key: "seen_on, link_id", Columns: "seen_on, link_id, tokens"}
	if _, err := tx.Insert(ctx, t, tx.Upsert(t, "tokens = {new.tokens}"), rows...); err != nil {
		return err
	}
	seen, err := addSightings(ctx, tx, day, tokens)
	for _, c := range sets {
		c.RemoveSeen(func(token int64) bool { return seen[token] })
	}
	return err
}

// addSightings stores visitor tokens, and returns the tokens that were stored already.
func addSightings(ctx context.Context, tx *sqldb.Tx, day int64, tokens []int64) (map[int64]bool, error) {
	slices.Sort(tokens)
	seen := map[int64]bool{}
	err := tx.EachIn(ctx, func(rows *sql.Rows) error {
		token, err := sqldb.Scalar[int64](rows)
		seen[token] = true
		return err
	}, "SELECT token FROM sightings WHERE "+tx.InListAndEqual("token", "seen_on"), sqldb.Int64s(tokens), day)
	if err != nil {
		return nil, err
	}
	var rows [][]sqldb.Value
	for _, token := range tokens {
		if !seen[token] {
			rows = append(rows, []sqldb.Value{day, token})
		}
	}
	t := sqldb.Table{Name: "sightings", Key: "seen_on, token", Columns: "seen_on, token"}
	_, err = tx.Insert(ctx, t, tx.IgnoreConflicts(t), rows...)
	return seen, err
}

// deleteOldVisitors deletes a day's rosters last, since it finds the days to delete in that table.
func (s *Store) deleteOldVisitors(ctx context.Context, before time.Time) error {
	days, err := sqldb.Collect(ctx, s.db.Reader, sqldb.Scalar[int64], "SELECT DISTINCT seen_on FROM rosters WHERE seen_on < ?", before.UnixMicro())
	for _, day := range days {
		if err == nil {
			err = sqldb.DeleteWhere[int64](ctx, s.db, "sightings", "token", "seen_on = ?", day)
		}
		if err == nil {
			err = sqldb.DeleteWhere[int64](ctx, s.db, "rosters", "link_id", "seen_on = ?", day)
		}
	}
	return err
}
