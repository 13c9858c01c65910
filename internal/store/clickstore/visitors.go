package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"pith/internal/analytics/click"
)

// sightingRetention outlasts any backlog of clicks from that day.
const sightingRetention = 3 * 24 * time.Hour

// addCrowds stores who has been seen, and leaves in each crowd those who are new. It takes crowds of one day.
func (tx *transaction) addCrowds(ctx context.Context, crowds []*click.Crowd) error {
	day, subjects, rosters := crowds[0].Day, make([]value, len(crowds)), map[click.Subject][]byte{}
	for i, c := range crowds {
		subjects[i] = int64(c.Subject)
	}
	err := tx.eachIn(ctx, func(rows *sql.Rows) error {
		var subject click.Subject
		var roster []byte
		err := rows.Scan(&subject, &roster)
		rosters[subject] = roster
		return err
	}, "SELECT link_id, tokens FROM rosters WHERE "+tx.byBothKeys("link_id", "seen_on"), subjects, day)
	if err != nil {
		return err
	}
	var rows [][]value
	var tokens []int64
	for _, c := range crowds {
		roster, rest := c.Enrol(rosters[c.Subject])
		if tokens = append(tokens, rest...); len(roster) > len(rosters[c.Subject]) {
			rows = append(rows, []value{day, int64(c.Subject), roster})
		}
	}
	t := table{"rosters", "seen_on, link_id", "seen_on, link_id, tokens"}
	if _, err := tx.insert(ctx, t, tx.upsert(t, "tokens = {new.tokens}"), rows...); err != nil {
		return err
	}
	seen, err := tx.addSightings(ctx, day, tokens)
	for _, c := range crowds {
		c.Dismiss(func(token int64) bool { return seen[token] })
	}
	return err
}

// addSightings stores tokens, and returns those that were there already.
func (tx *transaction) addSightings(ctx context.Context, day int64, tokens []int64) (map[int64]bool, error) {
	slices.Sort(tokens)
	seen := map[int64]bool{}
	err := tx.eachIn(ctx, func(rows *sql.Rows) error {
		token, err := scalar[int64](rows)
		seen[token] = true
		return err
	}, "SELECT token FROM sightings WHERE "+tx.byBothKeys("token", "seen_on"), numbers(tokens), day)
	if err != nil {
		return nil, err
	}
	var rows [][]value
	for _, token := range tokens {
		if !seen[token] {
			rows = append(rows, []value{day, token})
		}
	}
	t := table{"sightings", "seen_on, token", "seen_on, token"}
	_, err = tx.insert(ctx, t, tx.ignoreConflicts(t), rows...)
	return seen, err
}

// trimSightings removes a day's rosters last, since the days are found by them.
func (s *Store) trimSightings(ctx context.Context, before time.Time) error {
	days, err := collect(ctx, s.reader, scalar[int64], "SELECT DISTINCT seen_on FROM rosters WHERE seen_on < ?", before.UnixMicro())
	for _, day := range days {
		if err == nil {
			err = deleteWhere[int64](ctx, s, "sightings", "token", "seen_on = ?", day)
		}
		if err == nil {
			err = deleteWhere[int64](ctx, s, "rosters", "link_id", "seen_on = ?", day)
		}
	}
	return err
}
