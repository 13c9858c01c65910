package sqlstore_test

import (
	"context"
	"errors"
	"testing"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/fold"
	"pith/internal/analytics/reports"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
	"pith/internal/store/sqldb"
	"pith/internal/store/storetest"
)

// The block of the two outer links is damaged, so any read of it fails.
func testBlocksWithoutTheLinkAreNotRead(t *testing.T, db *database) {
	s, ctx, now := db.Open(t), t.Context(), rollup.QuarterOf(db.Now())
	low, middle, high := db.Draft("low"), db.Draft("middle"), db.Draft("high")
	insert(t, s, low, middle, high)
	visit := func(drafts ...*link.Draft) {
		queue := click.NewQueue(s, 10)
		for _, d := range drafts {
			queue.Add(storetest.Person(d.Link.ID, db.Now()))
		}
		check(t, queue.Flush(ctx))
		check(t, fold.All(ctx, s))
	}
	visit(low, high)
	same(t, "the blocks whose range has the middle link", storetest.Query(t, s,
		"SELECT COUNT(*) FROM visit_blocks WHERE first_link < ? AND last_link > ?", int64(middle.Link.ID), int64(middle.Link.ID)), []string{"1"})
	check(t, s.DB.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Exec(ctx, "UPDATE visit_blocks SET facts = ?", []byte("damaged"))
		return err
	}))
	visit(middle)

	clicks := func(d *link.Draft) (int64, error) {
		var counts reports.Counts
		err := s.Aggregate(ctx, reports.Request{Scope: reports.Scope{Link: d.Link}, Edges: []rollup.Quarter{now - 1, now + 1}}, &counts)
		return counts.Spans[0].Clicks, err
	}
	same(t, "the middle link's clicks", must(clicks(middle))(t), int64(1))
	same(t, "its visits", len(must(s.Visits(ctx, reports.VisitQuery{Scope: reports.Scope{Link: middle.Link}, Limit: 10}))(t)), 1)
	same(t, "its erased clicks", must(s.EraseClicks(ctx, middle.Link.ID))(t), int64(1))
	_, err := clicks(low)
	same(t, "an outer link's report reads the damaged block", errors.Is(err, block.ErrDamaged), true)
}
