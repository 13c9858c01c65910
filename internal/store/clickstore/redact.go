package clickstore

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"slices"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/store/settingstore"
	"pith/internal/store/sqldb"
)

const (
	redactSetting = "visits_scrubbed"
	// redactRows is how many rows are read at a time. A pack of visits can have 128 KiB, and is in memory
	// twice while it is rewritten.
	redactRows = 100
	// redactPages is how many pages that need no change are read between two writes of the cursor.
	redactPages = 100
)

// redactCursor is the last row that RedactOldVisits has looked at. It is stored as JSON.
type redactCursor struct {
	Table int   `json:"table"` // 0 for packs, 1 and 2 for the roll-ups of days and quarters, and 3 when done
	ID    int64 `json:"id"`    // of the pack, or the roll-up's subject
	Start int64 `json:"start"` // of the roll-up
}

// rewrite is an UPDATE that applies only if the row has not changed since it was read.
type rewrite struct {
	statement string
	args      []sqldb.Value
}

// RedactOldVisits goes once through the visits and roll-ups, and removes the private parts of referrers
// and unknown keys, which format 1 stored. Each call carries on where the last one ended, on any node. It
// skips a row that cannot be decoded, and a row that a fold changes meanwhile, since a fold redacts what
// it writes.
func (s *Store) RedactOldVisits(ctx context.Context) error {
	at := redactCursor{ID: math.MinInt64}
	stored, err := settingstore.Get(ctx, s.db.Reader, redactSetting)
	err = s.db.Failure(err)
	if err == nil && stored != "" {
		err = json.Unmarshal([]byte(stored), &at)
	}
	widths := []time.Duration{click.DayWidth, click.QuarterWidth}
	for page := 1; err == nil && at.Table <= len(widths); page++ {
		var rewrites []rewrite
		before := at
		if at.Table == 0 {
			rewrites, err = s.redactPacks(ctx, &at)
		} else {
			rewrites, err = s.redactRollups(ctx, RollupsTable(widths[at.Table-1]).Name, &at)
		}
		if err != nil {
			return s.db.Failure(err)
		}
		if at == before {
			at = redactCursor{Table: at.Table + 1, ID: math.MinInt64}
		}
		if len(rewrites) > 0 || page%redactPages == 0 || at.Table > len(widths) {
			err = s.saveRedacted(ctx, rewrites, at)
		}
	}
	return err
}

func (s *Store) redactPacks(ctx context.Context, at *redactCursor) (rewrites []rewrite, err error) {
	err = eachPack(ctx, s.db.Reader, func(p *click.Pack) error {
		at.ID = p.ID
		if clean, unreadable := p.Scrubbed(); unreadable == nil && !bytes.Equal(clean, p.Data) {
			rewrites = append(rewrites, rewrite{
				"UPDATE visit_packs SET data = ? WHERE id = ? AND link_id = ? AND data = ?", []sqldb.Value{clean, p.ID, int64(p.Link), slices.Clone(p.Data)},
			})
		}
		return nil
	}, " WHERE v.id > ? ORDER BY v.id LIMIT ?", at.ID, redactRows)
	return rewrites, err
}

func (s *Store) redactRollups(ctx context.Context, table string, at *redactCursor) (rewrites []rewrite, err error) {
	beyond, args := s.db.ComparePair("link_id", "starts_at", ">", at.ID, at.Start)
	err = s.db.Reader.Each(ctx, func(rows *sql.Rows) error {
		var detail []byte
		if err := rows.Scan(&at.ID, &at.Start, &detail); err != nil {
			return err
		}
		if clean, unreadable := click.ScrubbedDetail(detail); unreadable == nil && !bytes.Equal(clean, detail) {
			rewrites = append(rewrites, rewrite{
				"UPDATE " + table + " SET detail = ? WHERE link_id = ? AND starts_at = ? AND detail = ?", []sqldb.Value{clean, at.ID, at.Start, detail},
			})
		}
		return nil
	}, "SELECT link_id, starts_at, detail FROM "+table+" WHERE "+beyond+" ORDER BY link_id, starts_at LIMIT ?", append(args, redactRows)...)
	return rewrites, err
}

func (s *Store) saveRedacted(ctx context.Context, rewrites []rewrite, at redactCursor) error {
	cursor, err := json.Marshal(at)
	if err != nil {
		return err
	}
	return s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		for _, r := range rewrites {
			if _, err := tx.Exec(ctx, r.statement, r.args...); err != nil {
				return err
			}
		}
		if len(rewrites) > 0 {
			if err := tx.RequestErasure(ctx); err != nil {
				return err
			}
		}
		return settingstore.Set(ctx, tx, redactSetting, string(cursor))
	})
}
