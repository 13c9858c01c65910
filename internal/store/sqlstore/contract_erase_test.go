package sqlstore_test

import (
	"bytes"
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/reports"
	"pith/internal/link"
	"pith/internal/store/clickstore"
	"pith/internal/store/storetest"
	"pith/internal/testkit/pithtest"
)

func testEraseByFilter(t *testing.T, db *database) {
	const links, each = 20, block.MaxVisits / 8 // so that the day's run is too large to be merged again
	s, ctx := db.Open(t), t.Context()
	var drafts []*link.Draft
	queue := click.NewQueue(s, links*each)
	for i := range links {
		d := db.Draft(fmt.Sprint("k", i), func(l *link.Link) { l.Tags, l.ExternalID = []string{fmt.Sprint("t", i%2)}, fmt.Sprint("x", i) })
		drafts = append(drafts, d)
		for range each {
			queue.Add(click.Click{Link: d.Link.ID, At: epoch, UserAgent: pithtest.LinuxFirefox})
		}
	}
	insert(t, s, drafts...)
	check(t, queue.Flush(ctx))
	check(t, s.FoldJournal(ctx))
	compact := func() {
		db.Clock.Add((2 * click.DayWidth).Microseconds())
		check(t, s.CompactVisits(ctx))
	}
	compact()

	for _, i := range []int{0, 2, 4, 6} {
		same(t, "one link's erased clicks", must(s.EraseClicksOf(ctx, link.Filter{ExternalID: fmt.Sprint("x", i)}))(t), int64(each))
	}
	same(t, "the tag's other clicks", must(s.EraseClicksOf(ctx, link.Filter{Tags: []string{"t0"}, Clicked: new(true)}))(t), int64(6*each))
	compact()
	same(t, "the runs of erased visits", len(storetest.Query(t, s, "SELECT DISTINCT run FROM visit_blocks WHERE last_link = 0")), 1)

	stored := map[link.ID]int{}
	check(t, clickstore.EachVisit(ctx, s.DB.Reader, nil, func(visits []*click.Visit) error {
		for _, v := range visits {
			stored[v.Link]++
		}
		return nil
	}))
	same(t, "the visits with no link", stored[0], links/2*each)
	for i, d := range drafts {
		same(t, d.Link.Key+"'s rows and count", []int{stored[d.Link.ID], int(must(s.Link(ctx, d.Link.ID))(t).Clicks)}, []int{i % 2 * each, i % 2 * each})
	}
	for tag, want := range map[string]int64{"t0": 0, "t1": links / 2 * each, "": links * each} {
		q := reports.Query{Period: reports.Period{From: epoch.Add(-click.DayWidth), To: epoch.Add(2 * click.DayWidth), Zone: time.UTC}, Limit: 1}
		if tag != "" {
			q.Scope.Links.Tags = []string{tag}
		}
		same(t, "the report on "+tag, must(reports.Service{Records: s, Now: db.Now}.Report(ctx, q))(t).Clicks, want)
	}
}

// meddling is a context that calls step whenever its user is about to wait, as before each transaction.
type meddling struct {
	context.Context
	mu   sync.Mutex
	step func()
}

func (m *meddling) Done() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.step()
	return m.Context.Done()
}

func testErasureCutOffLeavesNoRunningSums(t *testing.T, db *database) {
	s, other, d := db.Open(t), clickstore.New(db.Open(t).DB), db.Draft("key")
	other.RunningLimits = runningLimits
	insert(t, s, d)
	queue := click.NewQueue(s, 100)
	for range 10 {
		queue.Add(person(d.Link.ID, epoch))
	}
	check(t, queue.Flush(t.Context()))
	check(t, s.FoldJournal(t.Context()))
	has := func(query string) bool { return len(storetest.Query(t, s, query, int64(d.Link.ID))) > 0 }
	const sums = "SELECT kind FROM visit_rollups WHERE link_id = ?"

	// Another node stores the sums just before the block is rewritten, and this one is killed just after.
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	stored := false
	_, err := s.EraseClicks(&meddling{Context: ctx, step: func() {
		if !stored && bytes.Contains(debug.Stack(), []byte(".rewrite(")) {
			check(t, other.CompactVisits(t.Context()))
			stored = has(sums)
		} else if stored && ctx.Err() == nil && !has("SELECT run FROM visit_blocks WHERE last_link = ?") {
			kill()
		}
	}}, d.Link.ID)
	same(t, "the erasure is cut off", err != nil, true)
	same(t, "the link has running sums afterwards", has(sums), false)
}
