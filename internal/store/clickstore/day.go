package clickstore

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"
	"time"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/analytics/timezone"
	"pith/internal/store/settingstore"
	"pith/internal/store/sqldb"
)

// dayState says which of a day's rows a report reads. The numbers are stored.
type dayState int64

const (
	// open has only its blocks. Any roll-ups are stale or unfinished.
	open dayState = iota
	// summed also has its pages, and roll-ups for its domains and its busier links.
	summed
	// fullySummed has a roll-up for every link too.
	fullySummed
	// retired has only its roll-ups, which outlive its row. Any blocks are about to be deleted.
	retired
)

// day is a row of visit_days.
type day struct {
	block.Day
	state            dayState
	version, touched int64
}

// A change to a day raises its version by one of these.
const (
	// appended is for a change that at most adds visits with higher IDs than all before.
	appended int64 = 1
	// edited is for any other change to what a report counts. It starts a new edition of the day.
	edited int64 = 1 << 32
)

// nextEdition returns the least version that is of a later edition.
func nextEdition(version int64) int64 { return version - version%edited + edited }

// follows reports whether the day has at most been appended to since it had a version.
func (d day) follows(version int64) bool {
	return d.version >= version && d.version < nextEdition(version)
}

// readDays returns the days that meet a condition, in order.
func readDays(ctx context.Context, s sqldb.Session, condition string, args ...sqldb.Value) ([]day, error) {
	return sqldb.Collect(ctx, s, func(rows *sql.Rows) (d day, err error) {
		err = rows.Scan(&d.ID, &d.Start, &d.End, &d.state, &d.version, &d.touched)
		return d, err
	}, "SELECT id, start_quarter, end_quarter, state, version, touched_at FROM visit_days WHERE "+condition+" ORDER BY start_quarter, id", args...)
}

// liveDays returns the days that overlap [from, to) and are not retired. They never overlap each other.
func liveDays(ctx context.Context, s sqldb.Session, from, to rollup.Quarter) ([]day, error) {
	return readDays(ctx, s, "start_quarter > ? AND start_quarter < ? AND end_quarter > ? AND state + 0 <> ?", int64(from-rollup.MaxDay), int64(to), int64(from), int64(retired))
}

// newID returns an ID for a day, a run or a block. It is above those that keptDayID returns.
func newID() int64 { return 1<<62 | rand.Int64() }

// findDays returns the days that hold the quarters, which must be in order. It calls add for each day that
// is missing, with the gap that its neighbours leave, and gives up if add returns nil.
func findDays(ctx context.Context, s sqldb.Session, quarters []rollup.Quarter, add func(q, from, to rollup.Quarter) (*block.Day, error)) (days []block.Day, _ error) {
	if len(quarters) == 0 {
		return nil, nil
	}
	known, err := liveDays(ctx, s, quarters[0]-rollup.MaxDay, quarters[len(quarters)-1]+rollup.MaxDay)
	for _, q := range quarters {
		if err != nil || len(days) > 0 && q < days[len(days)-1].End {
			continue
		}
		i, _ := slices.BinarySearchFunc(known, q, func(d day, q rollup.Quarter) int { return int(d.End - 1 - q) })
		if i == len(known) || known[i].Start > q {
			from, to := q-rollup.MaxDay, q+rollup.MaxDay
			if i > 0 {
				from = known[i-1].End
			}
			if i < len(known) {
				to = known[i].Start
			}
			added, err := add(q, from, to)
			if added == nil || err != nil {
				return nil, err
			}
			known = slices.Insert(known, i, day{Day: *added})
		}
		days = append(days, known[i].Day)
	}
	return days, err
}

// openDays makes the days that hold the quarters ready for new visits. The caller must hold the lock on the
// visit counter.
func openDays(ctx context.Context, tx *sqldb.Tx, quarters []rollup.Quarter, change int64) ([]block.Day, error) {
	var zone *time.Location
	days, err := findDays(ctx, tx.Session, quarters, func(q, from, to rollup.Quarter) (_ *block.Day, err error) {
		if zone == nil {
			if zone, err = storedZone(ctx, tx.Session); err != nil {
				return nil, err
			}
		}
		// Before 1980 some zones' days did not start on a quarter, and a few days were repeated.
		start, end := click.DayOf(q.Start(), zone)
		d := &block.Day{ID: newID(), Start: max(from, min(q, rollup.QuarterOf(start))), End: min(to, max(q+1, rollup.QuarterOf(end)))}
		if d.End-d.Start >= rollup.MaxDay {
			d.Start, d.End = q, min(d.End, q+rollup.UTCDay)
		}
		_, err = tx.Exec(ctx, "INSERT INTO visit_days (id, start_quarter, end_quarter, state, version, touched_at) VALUES (?, ?, ?, ?, 0, 0)",
			d.ID, int64(d.Start), int64(d.End), int64(open))
		return d, err
	})
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(days))
	for i, d := range days {
		ids[i] = d.ID
	}
	_, err = reopen(ctx, tx, change, ids...)
	return days, err
}

// storedZone returns the instance's time zone. If this build does not know it, visits are still stored.
func storedZone(ctx context.Context, s sqldb.Session) (*time.Location, error) {
	name, err := settingstore.Get(ctx, s, timezone.SettingName)
	if zone, unknown := timezone.Parse(name); unknown == nil {
		return zone, err
	}
	return time.UTC, err
}

// reopen marks the roll-ups of some days as stale, and returns how many of the days were not retired.
func reopen(ctx context.Context, tx *sqldb.Tx, change int64, ids ...int64) (n int64, err error) {
	for part := range slices.Chunk(sqldb.Int64s(ids), sqldb.MaxInList) {
		changed, err := tx.Exec(ctx, "UPDATE visit_days SET state = ?, version = version + ?, touched_at = ? WHERE id IN (?) AND state + 0 <> ?",
			int64(open), change, tx.Now().UnixMicro(), part, int64(retired))
		if n += changed; err != nil {
			return 0, err
		}
	}
	return n, nil
}

// LockVisits takes the lock that serializes folds, and with them every change to a day's state or to a kept
// roll-up. It must be taken before the lock on any link's counter.
func LockVisits(ctx context.Context, tx *sqldb.Tx) error {
	_, err := lockVisits(ctx, tx, 0)
	return err
}

// lockVisits is LockVisits that also reserves IDs for new visits.
func lockVisits(ctx context.Context, tx *sqldb.Tx, ids int64) (first int64, err error) {
	return settingstore.Lease(ctx, tx, settingstore.VisitCounter, 1, ids)
}
