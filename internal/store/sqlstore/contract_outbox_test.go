package sqlstore_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqlstore"
	"pith/internal/webhook"
)

func addWebhook(t *testing.T, s *sqlstore.Store, id string, events webhook.Events) *webhook.Endpoint {
	t.Helper()
	e := &webhook.Endpoint{ID: id, URL: "https://example.com/" + id, Secret: "whsec_" + id, Events: events, CreatedAt: epoch}
	check(t, s.ChangeWebhooks(t.Context(), func(all []*webhook.Endpoint) ([]*webhook.Endpoint, error) { return append(all, e), nil }))
	return e
}

func testOutbox(t *testing.T, db *database) {
	s, other, ctx := db.Open(t), db.Open(t), t.Context()
	queued := func(id string) (events []string) {
		for _, d := range must(s.DueDeliveries(ctx, id, 100))(t) {
			events = append(events, fmt.Sprint(d.Kind, " ", d.Key, " ", d.Version))
		}
		return events
	}
	insert(t, other, db.Draft("before"))
	all := addWebhook(t, s, "all", webhook.AllEvents)
	addWebhook(t, s, "deletions", webhook.Deleted)
	same(t, "the endpoint", must(other.Webhooks(ctx))(t)[0], all)

	d := db.Draft("a")
	insert(t, other, d)
	same(t, "a taken key", must(other.Insert(ctx, []*link.Draft{db.Draft("a")}))(t)[0].Result, link.KeyTaken)
	modify(t, other, d, link.Keep, func(*link.Link) {})
	modify(t, other, d, link.Save, func(l *link.Link) { l.Title = "A" })
	modify(t, other, d, link.Erase, markDeleted)
	same(t, "all events", queued("all"), []string{"link.created a 1", "link.edited a 2", "link.deleted a 3"})
	same(t, "deletions", queued("deletions"), []string{"link.deleted a 3"})

	same(t, "trimmed", must(s.TrimDeliveries(ctx, "all", webhook.Pending, 2))(t), 1)
	same(t, "dropped", must(s.Webhooks(ctx))(t)[0].Dropped, 1)
	until := db.Now().Add(time.Minute)
	held, due := must(s.LeaseEndpoint(ctx, "all", until))(t), must(s.DueDeliveries(ctx, "all", 100))(t)
	due[0].State, due[0].Attempts, due[0].Status, due[0].Problem = webhook.Failed, 16, 500, "né"
	held.Failures = 1
	check(t, s.EndTurn(ctx, held, until, due[:1], due[1:]))
	same(t, "the log", must(s.Deliveries(ctx, "all", "", 100))(t)[0], due[0])
	same(t, "due after the turn", queued("all"), []string{})
	check(t, s.RetryDeliveries(ctx, "all"))
	same(t, "due after a retry", queued("all"), []string{"link.edited a 2"})
	same(t, "the pause is over", must(s.LeaseEndpoint(ctx, "all", until))(t) != nil, true)

	check(t, s.ChangeWebhooks(ctx, func([]*webhook.Endpoint) ([]*webhook.Endpoint, error) { return nil, nil }))
	insert(t, other, db.Draft("after"))
	same(t, "left behind", slices.Concat(queued("all"), queued("deletions")), []string{})
}

func testWebhookRaces(t *testing.T, db *database) {
	ctx := t.Context()
	var added atomic.Bool
	var owed, turns atomic.Int64
	s := together(t, db, 6, func(s *sqlstore.Store, i int) {
		if i == 0 {
			defer added.Store(true)
			addWebhook(t, s, "hook", webhook.AllEvents)
			return
		}
		for n, last := 0, false; !last; n++ {
			key := fmt.Sprint("early", i, "-", n)
			if last = added.Load(); last {
				key = fmt.Sprint("owed", i)
			}
			_, err := s.Insert(ctx, []*link.Draft{db.Draft(key)})
			check(t, err)
		}
		check(t, s.QueueClicks(ctx, []*webhook.Delivery{webhook.NewDelivery("hook", webhook.Event{Kind: webhook.Clicked, At: epoch, LastVisit: 7, Key: "owed"})}))
		if e, err := s.LeaseEndpoint(ctx, "hook", db.Now().Add(time.Minute)); check(t, err) && e != nil {
			turns.Add(1)
		}
	})
	for _, d := range must(s.DueDeliveries(ctx, "hook", 1e6))(t) {
		if d.Key[:4] == "owed" {
			owed.Add(1)
		}
	}
	same(t, "five links and one batch of clicks", owed.Load(), 6)
	same(t, "turns", turns.Load(), 1)
	db.Clock.Add(time.Minute.Microseconds())
	same(t, "a dead holder's turn has lapsed", must(s.LeaseEndpoint(ctx, "hook", db.Now().Add(time.Minute)))(t) != nil, true)
}

func testTitleQueue(t *testing.T, db *database) {
	s, ctx := db.Open(t), t.Context()
	take := func(s *sqlstore.Store) []link.TitleJob {
		jobs, err := s.TakeTitleJobs(ctx, 10, db.Now().Add(time.Minute))
		check(t, err)
		return jobs
	}
	insert(t, s, db.Draft("unwanted"))
	check(t, db.Open(t).WantTitles(ctx, true))
	d := db.Draft("a")
	insert(t, s, d, db.Draft("titled", func(l *link.Link) { l.Title = "T" }))
	var taken atomic.Int64
	together(t, db, 6, func(s *sqlstore.Store, _ int) { taken.Add(int64(len(take(s)))) })
	same(t, "jobs taken in a race", taken.Load(), 1)

	db.Clock.Add(time.Minute.Microseconds())
	again := link.TitleJob{Link: d.Link.ID, Tries: 2}
	same(t, "a job that was never ended", take(s), []link.TitleJob{again})
	modify(t, s, d, link.Save, func(l *link.Link) { l.URL += "/new" })
	check(t, s.EndTitleJob(ctx, again))
	fresh := link.TitleJob{Link: d.Link.ID, Tries: 1}
	same(t, "after a new destination", take(s), []link.TitleJob{fresh})
	check(t, s.EndTitleJob(ctx, fresh))
	db.Clock.Add(time.Minute.Microseconds())
	same(t, "after the end", take(s), []link.TitleJob{})

	insert(t, s, db.Draft("forgotten"))
	db.Clock.Add((8 * 24 * time.Hour).Microseconds())
	check(t, s.DeleteExpired(ctx))
	same(t, "after a week", take(s), []link.TitleJob{})
}
