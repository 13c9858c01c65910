package sqlstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"pith/internal/link"
)

// spendJob is one visitor, waiting to hear whether a link lets them through.
type spendJob struct {
	job
	link.Entry
	answer link.Admission
}

func (j *spendJob) size() int { return 1 }

// Admit answers a visitor at a guarded link. Concurrent calls share a commit.
func (s *Store) Admit(ctx context.Context, e link.Entry) (link.Admission, error) {
	j := &spendJob{job: newJob(ctx), Entry: e}
	if err := submit(s, s.spends, j); err != nil {
		return link.Admission{}, err
	}
	return j.answer, nil
}

// quota is a link's limit, and what counts against it.
type quota struct {
	limit, spent, free int64
	addedAt            time.Time
}

// answer judges a job by the link's quota, which is nil if there is no such link.
func (q *quota) answer(j *spendJob, held map[heldTicket]bool) link.Admission {
	switch {
	case q == nil:
		return link.Admission{}
	case held[j.held()]:
		return link.Admission{Granted: true, Repeat: true}
	case j.Limited && !q.addedAt.IsZero():
		return link.Admission{LimitAddedAt: q.addedAt}
	}
	return link.Admission{Granted: !j.Limited || q.limit == 0 || q.spent+q.free < q.limit}
}

func (s *Store) commitSpends(jobs []*spendJob) error {
	// A crowd at a link that is used up costs only these reads.
	read := map[link.ID]*quota{}
	ctx, cancel := context.WithTimeout(s.life, lookupTimeout)
	defer cancel()
	err := s.lookups.eachIn(ctx, func(rows *sql.Rows) error {
		var id link.ID
		q := &quota{}
		err := rows.Scan(&id, &q.limit, &q.spent, &q.free, timeColumn{&q.addedAt})
		read[id] = q
		return err
	}, "SELECT l.id, l.click_limit, l.spent, c.free_clicks, l.limit_added_at"+fromLinks+" WHERE l.id IN {list}", linksOf(jobs))
	if err != nil {
		return s.dialect.failure(err)
	}
	// Tickets are read second: if a visitor's first request took the last click, its ticket shows too.
	held, err := s.lookups.heldTickets(ctx, jobs, s.now())
	if err != nil {
		return s.dialect.failure(err)
	}
	var spending []*spendJob
	for _, j := range jobs {
		if j.answer = read[j.Link].answer(j, held); j.answer.Granted && !j.answer.Repeat && j.Spend {
			spending = append(spending, j)
		}
	}
	if len(spending) == 0 {
		return nil
	}
	return s.write(s.life, func(ctx context.Context, tx *transaction) error { return tx.spend(ctx, spending, read) })
}

func linksOf(jobs []*spendJob) []value {
	set := map[link.ID]bool{}
	for _, j := range jobs {
		set[j.Link] = true
	}
	return numbers(slices.Sorted(maps.Keys(set)))
}

// spend may run again after a commit whose reply was lost. That wastes clicks, and never exceeds a limit.
// A link's row is also the lock on its tickets.
func (tx *transaction) spend(ctx context.Context, jobs []*spendJob, read map[link.ID]*quota) error {
	left := map[link.ID]*quota{}
	err := tx.lockIn(ctx, func(rows *sql.Rows) error {
		var id link.ID
		q := &quota{}
		if err := rows.Scan(&id, &q.limit, &q.spent, timeColumn{&q.addedAt}); err != nil {
			return err
		}
		q.free, left[id] = read[id].free, q
		return nil
	}, "SELECT id, click_limit, spent, limit_added_at FROM links WHERE id IN {list} ORDER BY id", linksOf(jobs))
	if err != nil {
		return err
	}
	now := tx.store.now()
	held, err := tx.heldTickets(ctx, jobs, now)
	if err != nil {
		return err
	}
	changed := map[link.ID]bool{}
	var issued []heldTicket
	for _, j := range jobs {
		if j.answer = left[j.Link].answer(j, held); j.ctx.Err() != nil {
			j.answer = link.Admission{}
		}
		if !j.answer.Granted || j.answer.Repeat {
			continue
		}
		if j.Limited {
			left[j.Link].spent++
			changed[j.Link] = true
		}
		if j.Ticket != (link.Ticket{}) {
			held[j.held()], issued = true, append(issued, j.held())
		}
	}
	for id := range changed {
		if _, err := tx.exec(ctx, "UPDATE links SET spent = ? WHERE id = ?", left[id].spent, int64(id)); err != nil {
			return err
		}
	}
	return tx.keepTickets(ctx, issued, now.Add(link.TicketLife))
}

// markNewLimits holds back the limits that edits have added, until SettleLimit.
func (tx *transaction) markNewLimits(ctx context.Context, changes []linkChange) error {
	for _, c := range changes {
		if c.old != nil && c.old.MaxClicks == 0 && c.now.MaxClicks > 0 {
			if _, err := tx.exec(ctx, "UPDATE links SET limit_added_at = ? WHERE id = ?", micros(tx.store.now()), int64(c.now.ID)); err != nil {
				return err
			}
		}
	}
	return nil
}

// SettleLimit lets a limit be spent, unless it has been removed and added again since addedAt.
func (s *Store) SettleLimit(ctx context.Context, id link.ID, addedAt time.Time) error {
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		_, err := tx.exec(ctx, "UPDATE links SET limit_added_at = NULL WHERE id = ? AND limit_added_at = ?", int64(id), micros(addedAt))
		return err
	})
}
