package clickstore

import (
	"cmp"
	"context"
	"encoding/binary"
	"runtime"
	"time"

	"pith/internal/analytics/block"
	"pith/internal/analytics/rollup"
	"pith/internal/analytics/running"
	"pith/internal/store/sqldb"
)

const (
	// After storing running sums, a process waits savePauseFactor times as long as that took, divided by its processors.
	savePauseFactor = 50
	// While the journal has backlogClicks, the redirects need the processor more, so that work waits for up to backlogWait.
	backlogClicks, backlogBatches = 20_000, 500
	backlogWait                   = 2 * time.Minute
	// maxRunningBytes keeps a row within what MySQL takes by default. Only very long values make it larger.
	maxRunningBytes = 12 << 20
)

// checkpoint says how far stored running sums have come. Their row has it as its totals, and the sums as its detail.
type checkpoint struct{ Version, Cursor int64 }

func runningRow(scope running.Scope, d day) *storedRollup {
	r := &storedRollup{kind: runningSums, dayID: d.ID}
	if r.Subject, r.Start, r.Day = scope.Subject(), d.Start, (rollup.Day{Start: d.Start, End: d.End}); scope.ByLink {
		r.kind = runningByLink
	}
	return r
}

// readRunning returns the checkpoint of a scope's stored sums, or that of empty sums if none are still valid. It
// passes their data to decode, unless that is nil.
func readRunning(ctx context.Context, s sqldb.Session, scope running.Scope, d day, decode func([]byte)) (checkpoint, error) {
	found := checkpoint{d.version, running.Start}
	err := eachRollup(ctx, s, decode != nil, func(r *storedRollup) error {
		var m checkpoint
		if _, unreadable := binary.Decode(r.Totals, binary.LittleEndian, &m); unreadable == nil && d.follows(m.Version) {
			if found = m; decode != nil {
				decode(r.Detail)
			}
		}
		return nil
	}, " WHERE link_id = ? AND kind = ? AND start_quarter = ? AND day_id = ?", runningRow(scope, d).key().values()...)
	return found, err
}

func loadRunning(ctx context.Context, s sqldb.Session, scope running.Scope, d day, limits running.Limits) (*running.Sums, error) {
	sums := running.New(scope, d.Day, limits)
	_, err := readRunning(ctx, s, scope, d, sums.Decode)
	return sums, err
}

func labelsAfter(ctx context.Context, s sqldb.Session, d day, links block.Links, after int64) ([]block.Label, error) {
	where := ofDay(d.ID)
	if after != running.Start {
		where.Add("last_id > ?", after)
	}
	return readLabels(ctx, s, links, where)
}

// advanceRunning brings sums up to the snapshot in which the day was read.
func advanceRunning(ctx context.Context, snapshot sqldb.Session, sums *running.Sums, d day, remember bool) error {
	sums.Version = d.version
	return sums.Advance(blocksOf(ctx, snapshot, d), remember)
}

func blocksOf(ctx context.Context, snapshot sqldb.Session, d day) running.Blocks {
	return running.Blocks{
		Labels: func(links block.Links, after int64) ([]block.Label, error) {
			return labelsAfter(ctx, snapshot, d, links, after)
		},
		Read: func(labels []block.Label, details bool, visit func(*block.Reader)) error {
			return readBlocks(ctx, snapshot, labels, details, visit)
		},
	}
}

// saveToday stores today's running sums, so that a process which has none in memory need not sum the whole day. It
// paces itself. The caller must hold compacting.
func (s *Store) saveToday(ctx context.Context, d day) error {
	began := s.db.Now()
	if began.Before(s.saveAt) {
		return nil
	}
	backlog, err := s.hasBacklog(ctx)
	if backlog && s.backlogSince.IsZero() {
		s.backlogSince = began
	}
	if err != nil || backlog && began.Sub(s.backlogSince) < backlogWait {
		return err
	}
	s.backlogSince = time.Time{}
	defer func() {
		now := s.db.Now()
		s.saveAt = now.Add(now.Sub(began) * savePauseFactor / time.Duration(runtime.GOMAXPROCS(0)))
	}()
	if _, err := s.saveRunning(ctx, running.Scope{}, d); err != nil {
		return err
	}
	busy, err := s.saveRunning(ctx, running.Scope{ByLink: true}, d)
	for i := 0; i < len(busy) && err == nil; i++ {
		_, err = s.saveRunning(ctx, busy[i], d)
	}
	return err
}

func (s *Store) hasBacklog(ctx context.Context) (bool, error) {
	labels, err := JournalLabels(ctx, s.db.Reader, nil, backlogBatches)
	clicks := 0
	for _, l := range labels {
		clicks += int(l.Clicks)
	}
	return len(labels) == backlogBatches || clicks >= backlogClicks, err
}

// saveRunning advances a scope's stored sums if enough visits have come, and then returns the busy scopes among them.
func (s *Store) saveRunning(ctx context.Context, scope running.Scope, d day) (busy []running.Scope, _ error) {
	saved, err := readRunning(ctx, s.db.Reader, scope, d, nil)
	if err != nil {
		return nil, err
	}
	if unsaved, err := labelsAfter(ctx, s.db.Reader, d, scope.Selection().Links, saved.Cursor); err != nil || weightOf(unsaved) < s.RunningLimits.Unsaved {
		return nil, err
	}
	var sums *running.Sums
	err = s.db.InReport(ctx, true, func(snapshot sqldb.Session) error {
		days, err := readDays(ctx, snapshot, "id = ? AND state + 0 = ?", d.ID, int64(open))
		if err != nil || len(days) == 0 {
			return cmp.Or(err, sqldb.ErrDoneElsewhere)
		}
		if sums, err = loadRunning(ctx, snapshot, scope, days[0], s.RunningLimits); err != nil {
			return err
		}
		return advanceRunning(ctx, snapshot, sums, days[0], false)
	})
	if err != nil {
		return nil, err
	}
	row := runningRow(scope, d)
	if row.Totals, err = binary.Append(nil, binary.LittleEndian, checkpoint{sums.Version, sums.Cursor()}); err == nil {
		row.Detail, err = sums.Encode()
	}
	if err != nil || len(row.Detail) > maxRunningBytes {
		return nil, err
	}
	return sums.Busy(), s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		// The sums must not bring back text that was erased meanwhile. The new version stops a process that has
		// begun to sum the day, which would leave this row behind.
		err := tx.ExecExpecting(ctx, 1, "UPDATE visit_days SET version = version + 1 WHERE id = ? AND state + 0 = ? AND version < ?", d.ID, int64(open), nextEdition(sums.Version))
		if err != nil {
			return err
		}
		return saveRollups(ctx, tx, []*storedRollup{row})
	})
}
