package sqlstore_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/account"
	"pith/internal/analytics/click"
	"pith/internal/analytics/fold"
	"pith/internal/analytics/reports"
	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/sqlstore"
)

// A reader that follows while several processes write must see each commit once, in its turn.
func testFeed(t *testing.T, db *database) {
	reader := db.Open(t)
	var cursors resolve.Cursors
	seen := map[resolve.Change]int{}
	follow := func() {
		heads, err := reader.FeedHeads(t.Context())
		for lane, head := range heads.Cursors {
			for check(t, err) && cursors[lane] < head {
				var commits []resolve.Commit
				commits, err = reader.FeedCommits(t.Context(), lane, cursors[lane], 3)
				if err == nil && len(commits) == 0 {
					err = fmt.Errorf("lane %d has head %d, and nothing after %d", lane, head, cursors[lane])
				}
				for _, commit := range commits {
					cursors[lane]++
					same(t, "commit number", commit.Seq, cursors[lane])
					for _, c := range commit.Changes {
						seen[c]++
					}
				}
			}
		}
	}
	var done atomic.Bool
	var following sync.WaitGroup
	following.Go(func() {
		for !done.Load() && !t.Failed() {
			follow()
		}
	})
	const writers, each = 9, 8
	together(t, db, writers, func(s *sqlstore.Store, i int) {
		for n := range each {
			d := db.Draft(fmt.Sprint(i, "/", n))
			_, err := s.Insert(t.Context(), []*link.Draft{d})
			check(t, err)
			_, err = s.Modify(t.Context(), []link.ID{d.Link.ID}, link.Edit{}, func(*link.Link) link.Verdict { return link.Save })
			check(t, err)
		}
	})
	done.Store(true)
	following.Wait()
	follow()

	same(t, "changes", len(seen), 2*writers*each)
	for c, n := range seen {
		same(t, fmt.Sprint(c), n, 1)
	}
}

func testDeleteExpired(t *testing.T, db *database) {
	s := db.Open(t)
	old := db.Draft("old")
	lapsing := link.Claim{Hash: link.ClaimHash{1}, Value: 1, ExpiresAt: epoch.Add(time.Minute)}
	lasting := link.Claim{Hash: link.ClaimHash{2}, Value: 1, ExpiresAt: epoch.Add(2 * time.Hour)}
	old.Claims = append(old.Claims, lapsing, lasting)
	insert(t, s, old)
	db.Clock.Add(time.Hour.Microseconds())
	insert(t, s, db.Draft("new"))
	check(t, s.DeleteExpired(t.Context()))

	var left []resolve.Change
	for lane := range resolve.Lanes {
		for _, commit := range must(s.FeedCommits(t.Context(), lane, 0, 10))(t) {
			left = append(left, commit.Changes...)
		}
	}
	same(t, "feed", left, []resolve.Change{{Key: "new", Version: 1}})
	for i, want := range []int64{int64(old.Link.ID), 0, 1} {
		same(t, "holder", must(s.Holder(t.Context(), old.Claims[i]))(t), want)
	}
}

func testLeases(t *testing.T, db *database) {
	var starts sync.Map
	s := together(t, db, 12, func(s *sqlstore.Store, _ int) {
		for range 5 {
			start, err := s.Lease(t.Context(), "a", 0, 10)
			if _, twice := starts.LoadOrStore(start, true); check(t, err) && (twice || start%10 != 0) {
				t.Errorf("the block at %d overlaps another", start)
			}
		}
	})
	same(t, "above a floor", must(s.Lease(t.Context(), "a", 1<<62, 2))(t), 1<<62)
	same(t, "another counter", must(s.Lease(t.Context(), "A", 5, 1))(t), 5)
	same(t, "highs", must(s.CounterHighs(t.Context()))(t), map[string]int64{"A": 5, "a": 1<<62 + 1})
}

func addClicks(t *testing.T, s *sqlstore.Store, id link.ID, n int) {
	t.Helper()
	queue := click.NewQueue(s, 1000)
	for range n {
		queue.Add(person(id, epoch))
	}
	check(t, errors.Join(queue.Flush(t.Context()), fold.All(t.Context(), s)))
}

func clicksOf(t *testing.T, s *sqlstore.Store, id link.ID) (n int64) {
	t.Helper()
	scope := reports.Scope{Link: &link.Link{ID: id}}
	period := reports.Period{From: epoch.Add(-48 * time.Hour), To: epoch.Add(48 * time.Hour), Zone: time.UTC}
	n = must(reports.Service{Records: s, Now: time.Now}.Report(t.Context(), reports.Query{Scope: scope, Period: period, Limit: 10}))(t).Clicks
	same(t, "visits", len(must(s.Visits(t.Context(), reports.VisitQuery{Scope: scope, Limit: 1000}))(t)), n)
	return n
}

// lostReplies stores each flush, and reports every other one as failed.
type lostReplies struct {
	*sqlstore.Store
	calls int
}

func (j *lostReplies) AppendClicks(ctx context.Context, batches []click.Batch) error {
	err := j.Store.AppendClicks(ctx, batches)
	if j.calls++; j.calls%2 == 1 {
		return errors.Join(err, errors.New("the reply was lost"))
	}
	return err
}

func testClicks(t *testing.T, db *database) {
	a, b := db.Draft("a"), db.Draft("b")
	insert(t, db.Open(t), a, b)
	const nodes, rounds = 6, 5
	s := together(t, db, nodes, func(s *sqlstore.Store, _ int) {
		queue := click.NewQueue(&lostReplies{Store: s}, 1000)
		for round := range rounds {
			queue.Add(person(a.Link.ID, epoch.Add(time.Duration(round*3%rounds)*time.Hour)))
			queue.Add(person(b.Link.ID, epoch))
			if queue.Flush(t.Context()) == nil {
				t.Error("the lost reply went unnoticed")
			}
			// Folded, and so gone from the journal, before it is sent again.
			check(t, fold.All(t.Context(), s))
			check(t, queue.Flush(t.Context()))
		}
	})
	late := click.NewQueue(&lostReplies{Store: s}, 1000) // as from a spool that lay unused for years
	late.Add(person(b.Link.ID, epoch))
	same(t, "the reply is lost", late.Flush(t.Context()) != nil, true)
	check(t, fold.All(t.Context(), s))
	db.Clock.Add((1000 * click.DayWidth).Microseconds())
	check(t, s.DeleteExpired(t.Context()))
	check(t, late.Flush(t.Context()))
	check(t, fold.All(t.Context(), s))

	l := must(s.Link(t.Context(), a.Link.ID))(t)
	same(t, "counter", []any{l.Clicks, l.FirstClickAt, l.LastClickAt}, []any{nodes * rounds, epoch, epoch.Add(4 * time.Hour)})
	same(t, "buckets", []int64{clicksOf(t, s, a.Link.ID), clicksOf(t, s, b.Link.ID)}, []int{nodes * rounds, nodes*rounds + 1})
	same(t, "backlog", must(s.ClickBacklog(t.Context()))(t), 0)
}

func testStartTogether(t *testing.T, db *database) {
	db.Connections = sqlstore.MinConnections // a migration must not need a second one from a pool
	if _, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: db.Address, MustExist: true}); !errors.Is(err, sqlstore.ErrNoDatabase) {
		t.Errorf("opening what is not there: %v", err)
	}
	var tokens atomic.Int32
	var secrets sync.Map
	var wg sync.WaitGroup
	for i := range 6 {
		wg.Go(func() {
			s, err := db.TryOpen(t)
			if !check(t, err) {
				return
			}
			token, err := account.NewService(account.Options{Store: s, Now: time.Now}).FirstToken(t.Context())
			stored, readErr := s.Accounts().Credential(t.Context(), sha256.Sum256([]byte(token)))
			if check(t, errors.Join(err, readErr)) && token != "" {
				tokens.Add(1)
			}
			same(t, "token stored", stored != nil, token != "")
			secret, err := s.SettingOr(t.Context(), "secret", fmt.Sprint(i))
			check(t, err)
			if agreed, _ := secrets.LoadOrStore("secret", secret); agreed != secret {
				t.Errorf("secrets %v and %v", agreed, secret)
			}
		})
	}
	wg.Wait()
	same(t, "first tokens", tokens.Load(), 1)
}
