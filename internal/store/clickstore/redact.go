package sqlstore

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"slices"
	"time"

	"pith/internal/analytics/click"
)

const (
	scrubSetting = "visits_scrubbed"
	// scrubRows are read at a time. A pack can have 128 KiB, and is held twice while it is rewritten.
	scrubRows = 100
	// scrubPages that need no change are read between two writes of the cursor.
	scrubPages = 100
)

// scrubCursor is the last row that ScrubVisits has looked at. It is stored as JSON.
type scrubCursor struct {
	Table int   `json:"table"` // 0 for packs, 1 and 2 for the roll-ups of days and quarters, and 3 when done
	ID    int64 `json:"id"`    // of the pack, or the roll-up's subject
	Start int64 `json:"start"` // of the roll-up
}

// rewrite is an UPDATE that holds only while the row is as it was read.
type rewrite struct {
	statement string
	args      []value
}

// ScrubVisits goes once through the visits and roll-ups, and removes the parts of referrers and unknown
// keys that format 1 stored and that may not be kept. Each call carries on where the last one ended, on
// any node. A row that a fold changes meanwhile is left alone, since folds scrub what they write, and so
// is one that cannot be decoded.
func (s *Store) ScrubVisits(ctx context.Context) error {
	at := scrubCursor{ID: math.MinInt64}
	stored, err := s.Setting(ctx, scrubSetting)
	if err == nil && stored != "" {
		err = json.Unmarshal([]byte(stored), &at)
	}
	widths := []time.Duration{click.DayWidth, click.QuarterWidth}
	for page := 1; err == nil && at.Table <= len(widths); page++ {
		var rewrites []rewrite
		before := at
		if at.Table == 0 {
			rewrites, err = s.scrubPacks(ctx, &at)
		} else {
			rewrites, err = s.scrubRollups(ctx, rollupsTable(widths[at.Table-1]).name, &at)
		}
		if err != nil {
			return s.dialect.failure(err)
		}
		if at == before {
			at = scrubCursor{Table: at.Table + 1, ID: math.MinInt64}
		}
		if len(rewrites) > 0 || page%scrubPages == 0 || at.Table > len(widths) {
			err = s.saveScrubbed(ctx, rewrites, at)
		}
	}
	return err
}

func (s *Store) scrubPacks(ctx context.Context, at *scrubCursor) (rewrites []rewrite, err error) {
	err = s.reader.eachPack(ctx, func(p *click.Pack) error {
		at.ID = p.ID
		if clean, unreadable := p.Scrubbed(); unreadable == nil && !bytes.Equal(clean, p.Data) {
			rewrites = append(rewrites, rewrite{
				"UPDATE visit_packs SET data = ? WHERE id = ? AND link_id = ? AND data = ?", []value{clean, p.ID, int64(p.Link), slices.Clone(p.Data)},
			})
		}
		return nil
	}, " WHERE v.id > ? ORDER BY v.id LIMIT ?", at.ID, scrubRows)
	return rewrites, err
}

func (s *Store) scrubRollups(ctx context.Context, table string, at *scrubCursor) (rewrites []rewrite, err error) {
	beyond, args := s.dialect.beyond("link_id", "starts_at", ">", at.ID, at.Start)
	err = s.reader.each(ctx, func(rows *sql.Rows) error {
		var detail []byte
		if err := rows.Scan(&at.ID, &at.Start, &detail); err != nil {
			return err
		}
		if clean, unreadable := click.ScrubbedDetail(detail); unreadable == nil && !bytes.Equal(clean, detail) {
			rewrites = append(rewrites, rewrite{
				"UPDATE " + table + " SET detail = ? WHERE link_id = ? AND starts_at = ? AND detail = ?", []value{clean, at.ID, at.Start, detail},
			})
		}
		return nil
	}, "SELECT link_id, starts_at, detail FROM "+table+" WHERE "+beyond+" ORDER BY link_id, starts_at LIMIT ?", append(args, scrubRows)...)
	return rewrites, err
}

func (s *Store) saveScrubbed(ctx context.Context, rewrites []rewrite, at scrubCursor) error {
	cursor, err := json.Marshal(at)
	if err != nil {
		return err
	}
	return s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
		for _, r := range rewrites {
			if _, err := tx.exec(ctx, r.statement, r.args...); err != nil {
				return err
			}
		}
		if len(rewrites) > 0 {
			if err := tx.requestScrub(ctx); err != nil {
				return err
			}
		}
		_, err := tx.insert(ctx, settingsTable(), tx.upsert(settingsTable(), "value = {new.value}"), []value{scrubSetting, string(cursor)})
		return err
	})
}
