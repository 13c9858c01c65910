package clickstore

import (
	"cmp"
	"context"
	"slices"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/store/sqldb"
)

// erase removes all that is stored of some links' visits with IDs up to upTo, apart from their share in their
// domains' counts. The blocks come first, since a day may be retired meanwhile.
func (s *Store) erase(ctx context.Context, links block.Links, upTo int64) error {
	_, err := s.eraseInBlocks(ctx, links, sqldb.Conditions{}, upTo)
	for part := range slices.Chunk(sqldb.Int64s(links), sqldb.MaxInList) {
		for more := true; more && err == nil; {
			more, err = s.eraseKept(ctx, part)
		}
		if err == nil {
			err = sqldb.DeleteWhere[int64](ctx, s.db, "imported_visits", "unix_second", "link_id IN (?)", part)
		}
	}
	return err
}

// eraseInBlocks erases the links' visits on each day that has a block which meets where, and reports whether any has.
func (s *Store) eraseInBlocks(ctx context.Context, links block.Links, where sqldb.Conditions, upTo int64) (found bool, err error) {
	labels, err := readLabels(ctx, s.db.Reader, links, where)
	days := map[int64]bool{}
	for _, l := range labels {
		days[l.Day] = true
	}
	for id := range days {
		for again := true; again && err == nil; {
			if err = s.eraseInDay(ctx, id, links, upTo); moved(err) {
				err = ctx.Err()
			} else {
				again = false
			}
		}
	}
	return len(days) > 0, err
}

// eraseInDay cuts the links' visits off from them, and deletes the day's roll-ups, which hold the links' text.
// The day is summed again later.
func (s *Store) eraseInDay(ctx context.Context, id int64, links block.Links, upTo int64) error {
	days, err := readDays(ctx, s.db.Reader, "id = ?", id)
	if err != nil {
		return err
	} else if len(days) == 0 || days[0].state == retired {
		return s.deleteDay(ctx, id)
	}
	labels, err := readLabels(ctx, s.db.Reader, links, ofDay(id))
	var found []block.Label
	err = cmp.Or(err, readBlocks(ctx, s.db.Reader, labels, false, func(r *block.Reader) {
		if len(r.Select(block.Selection{Links: links, Without: click.Erased})) > 0 {
			found = append(found, r.Label)
		}
	}))
	if err != nil || len(found) == 0 {
		return err
	}
	stale := func(ctx context.Context, tx *sqldb.Tx) error {
		n, err := reopen(ctx, tx, edited, id)
		if err == nil && n == 0 {
			err = sqldb.ErrDoneElsewhere
		}
		return err
	}
	dropRollups := func() error {
		return s.dropRollups(ctx, days[0].Day, func(body sqldb.TxFunc) error {
			return s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
				if err := stale(ctx, tx); err != nil {
					return err
				}
				return body(ctx, tx)
			})
		})
	}
	// Running sums may be stored at any moment, and nothing else would remove them before the day is over.
	staleWithoutSums := func(ctx context.Context, tx *sqldb.Tx) error {
		if err := stale(ctx, tx); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "DELETE FROM visit_rollups WHERE kind IN (?) AND start_quarter = ? AND day_id = ?",
			sqldb.Int64s([]kind{runningSums, runningByLink}), int64(days[0].Start), id)
		return err
	}
	// The roll-ups go first, since nothing leads a second try to this day once its blocks have lost the links.
	err = dropRollups()
	for i := 0; i < len(found) && err == nil; i++ {
		err = s.rewrite(ctx, days[0].Day, found[i:i+1], func(t *block.Table) bool { return t.Erase(links, upTo) }, staleWithoutSums)
	}
	if err != nil {
		return err
	}
	return dropRollups() // the day may have been summed meanwhile, from blocks that still had the text
}

// eraseKept deletes some of the links' kept roll-ups, and reports whether it found any. With each day's it
// takes the link's text out of the domains' roll-ups.
func (s *Store) eraseKept(ctx context.Context, links sqldb.List) (found bool, err error) {
	const some = " WHERE link_id IN (?) AND kind IN (?) LIMIT ?"
	kinds := sqldb.Int64s([]kind{kept, keptQuarter})
	if n, err := sqldb.First(ctx, s.db.Reader, sqldb.Scalar[int], "SELECT 1 FROM visit_rollups"+some, links, kinds, 1); n == 0 || err != nil {
		return false, err
	}
	return true, s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		if err := LockVisits(ctx, tx); err != nil {
			return err
		}
		var keys [][]sqldb.Value
		texts := map[domainDay]*rollup.Sums{}
		err := eachRollup(ctx, tx.Session, true, func(r *storedRollup) error {
			at, hasText := domainDay{r.Domain, r.dayID, r.Day}, !r.OneQuarter && r.Domain != 0
			if hasText && texts[at] == nil {
				if len(texts) == forgetDays {
					return sqldb.ErrStopScan
				}
				texts[at] = &rollup.Sums{}
			}
			if keys = append(keys, r.key().values()); !hasText {
				return nil
			}
			return r.AddTo(texts[at])
		}, some, links, kinds, sqldb.MaxInList)
		for at, sums := range texts {
			if err == nil && sums.HasLinkText() {
				err = at.forget(ctx, tx, sums)
			}
		}
		if err != nil {
			return err
		}
		return tx.DeleteRows(ctx, rollupsTable(), keys...)
	})
}

// forgetDays is how many days' roll-ups one transaction rewrites.
const forgetDays = 4

// domainDay names a domain's kept roll-ups of one day.
type domainDay struct {
	domain click.Subject
	id     int64
	rollup.Day
}

// forget takes the text of some links out of the roll-ups.
func (d domainDay) forget(ctx context.Context, tx *sqldb.Tx, links *rollup.Sums) error {
	// After an import, a domain's roll-ups may be fine while its link's are not, and then have another ID.
	for _, id := range slices.Compact([]int64{d.id, keptDayID(rollup.Day{Start: d.Start, End: d.End, Fine: true})}) {
		rows, err := collectRollups(ctx, tx.Session, " WHERE link_id = ? AND kind IN (?) AND start_quarter >= ? AND start_quarter < ? AND day_id = ? ORDER BY kind",
			int64(d.domain), sqldb.Int64s([]kind{kept, keptQuarter}), int64(d.Start), int64(d.End), id)
		rollups := make([]*rollup.Rollup, len(rows))
		for i, r := range rows {
			rollups[i] = &r.Rollup
		}
		if err = cmp.Or(err, rollup.ForgetLinks(links, rollups)); err == nil {
			err = saveRollups(ctx, tx, rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
