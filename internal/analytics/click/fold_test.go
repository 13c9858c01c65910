package click_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/analytics/fold"
	"pith/internal/analytics/reports"
	"pith/internal/link"
)

// inLaterPart returns a link whose clicks come later in the journal than those of the links before.
func (l *ledger) inLaterPart() *link.Link {
	l.links += 256
	return l.newLink(l.t)
}

func (l *ledger) journal(to *link.Link, clicks int) {
	for range clicks {
		l.queue.Add(click.Click{Link: to.ID, At: time.Now(), Flags: click.Confirmed})
	}
	same(l.t, "flushing", l.queue.Flush(l.t.Context()), nil)
}

func (l *ledger) clicks(links ...*link.Link) (clicks []int64) {
	for _, made := range links {
		stored, err := l.Link(l.t.Context(), made.ID)
		same(l.t, "error", err, nil)
		clicks = append(clicks, stored.Clicks)
	}
	return clicks
}

// hurried ends a round after one transaction.
type hurried struct {
	fold.Store
	end context.CancelFunc
}

func (h *hurried) FoldClicks(ctx context.Context, load *fold.Load) (bool, error) {
	defer h.end()
	return h.Store.FoldClicks(ctx, load)
}

func TestAFoldThatIsCutShortGoesOnWhereItWas(t *testing.T) {
	l := newLedger(t)
	early, middle, late := l.inLaterPart(), l.inLaterPart(), l.inLaterPart()
	l.journal(middle, 20_000)
	l.journal(late, 3)
	store := &hurried{Store: l.Store}
	folder := fold.Folder{Store: store}
	for _, midway := range []bool{true, false} {
		var round context.Context
		round, store.end = context.WithCancel(t.Context())
		same(t, "cut short", folder.Fold(round) != nil, midway)
		same(t, "midway", folder.Midway(), midway)
		l.journal(early, 20_000)
	}
	same(t, "after one pass", l.clicks(early, middle, late), []int64{0, 20_000, 3})
	l.fold(t)
	same(t, "after the next", l.clicks(early, middle, late), []int64{40_000, 20_000, 3})
}

func TestAnUnreadableBatchIsKeptAndHoldsUpNoOther(t *testing.T) {
	l := newLedger(t)
	early, late := l.inLaterPart(), l.inLaterPart()
	l.journal(early, 2)
	l.journal(late, 3)
	labels, err := l.JournalLabels(t.Context(), 1)
	same(t, "error", err, nil)
	batches, err := l.JournalBatches(t.Context(), labels)
	same(t, "error", err, nil)
	cut := batches[0]
	cut.Writer, cut.Data = 1, cut.Data[:len(cut.Data)-1]
	same(t, "error", l.AppendClicks(t.Context(), []click.Batch{cut}), nil)

	same(t, "it is reported", fold.All(t.Context(), l.Store) != nil, true)
	same(t, "clicks", l.clicks(early, late), []int64{2, 3})
	backlog, err := l.ClickBacklog(t.Context())
	same(t, "error", err, nil)
	same(t, "the backlog", backlog, 2)
}

func TestAClickKeepsTheURLThatItsLinkHadAtTheTime(t *testing.T) {
	l := newLedger(t)
	to, at := l.newLink(t), time.Now()
	var want []string
	for i := range 3 {
		url := fmt.Sprint("https://example.com/a/path/of/some/length/", i)
		_, err := l.Modify(t.Context(), []link.ID{to.ID}, link.Edit{}, func(edited *link.Link) link.Verdict {
			edited.URL = url
			return link.Save
		})
		same(t, "error", err, nil)
		l.queue.Add(click.Click{Link: to.ID, At: at.Add(-time.Duration(i) * time.Second), Destination: url, ToLinkURL: true})
		want = append(want, url)
	}
	l.fold(t)
	visits, err := l.Visits(t.Context(), reports.VisitQuery{Limit: 10})
	same(t, "error", err, nil)
	var got []string
	for _, v := range visits {
		got = append(got, v.Destination)
	}
	same(t, "destinations", got, want)
}
