package limitstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"pith/internal/link"
	"pith/internal/store/linkstore"
	"pith/internal/store/sqldb"
)

// spendJob is one visitor who waits to learn whether a link's click limit admits them.
type spendJob struct {
	sqldb.Job
	link.Entry
	answer link.Admission
}

// Admit decides whether a visitor may follow a link, and spends a click of its limit if so. Concurrent
// calls share a commit.
func (s *Store) Admit(ctx context.Context, e link.Entry) (link.Admission, error) {
	j := &spendJob{Entry: e}
	if err := s.spends.Submit(ctx, j, 1); err != nil {
		return link.Admission{}, err
	}
	return j.answer, nil
}

// quota is a link's limit, and what counts against it.
type quota struct {
	limit, spent, free int64
	addedAt            time.Time
}

// admitted are those of some jobs' tickets and visitors that have been let through before.
type admitted struct {
	tickets map[heldTicket]bool
	choices map[spenderKey]link.Choice
}

func readAdmitted(ctx context.Context, s sqldb.Session, jobs []*spendJob, now time.Time) (a admitted, err error) {
	if a.tickets, err = heldTickets(ctx, s, ticketsOf(jobs), now); err == nil {
		a.choices, err = earlierChoices(ctx, s, jobs)
	}
	return a, err
}

// answer grants a job that has been paid for already, and no other.
func (a admitted) answer(j *spendJob) link.Admission {
	repeat := a.tickets[j.held()]
	for _, visitor := range j.Visitor {
		if choice, held := a.choices[spenderKey{j.Link, visitor}]; held {
			return link.Admission{Granted: true, Repeat: repeat, Returning: true, Choice: choice}
		}
	}
	return link.Admission{Granted: repeat, Repeat: repeat}
}

// unpaid reports whether the job has been granted, and has yet to be paid for.
func (j *spendJob) unpaid() bool {
	return j.Spend && j.answer.Granted && !j.answer.Repeat && !j.answer.Returning
}

// answer decides a job from the link's quota, which is nil if there is no such link.
func (q *quota) answer(j *spendJob, earlier admitted) link.Admission {
	switch paid := earlier.answer(j); {
	case q == nil:
		return link.Admission{}
	case paid.Granted:
		return paid
	case j.Limited && !q.addedAt.IsZero():
		return link.Admission{LimitAddedAt: q.addedAt}
	}
	return link.Admission{Granted: !j.Limited || q.limit == 0 || q.spent+q.free < q.limit}
}

func (s *Store) commitSpends(lifetime context.Context, jobs []*spendJob) error {
	// Read before writing, so that visitors to a link that is used up cause no write.
	read := map[link.ID]*quota{}
	ctx, cancel := context.WithTimeout(lifetime, sqldb.LookupTimeout)
	defer cancel()
	err := s.db.Lookups.EachIn(ctx, func(rows *sql.Rows) error {
		var id link.ID
		q := &quota{}
		err := rows.Scan(&id, &q.limit, &q.spent, &q.free, sqldb.ScanTime(&q.addedAt))
		read[id] = q
		return err
	}, "SELECT l.id, l.click_limit, l.spent, COALESCE(c.free_clicks, 0), l.limit_added_at"+linkstore.FromLinks+" WHERE l.id IN (?)", linksOf(jobs))
	if err != nil {
		return s.db.Failure(err)
	}
	// These are read second: if a visitor's first request took the last click, its ticket or spender shows too.
	earlier, err := readAdmitted(ctx, s.db.Lookups, jobs, s.db.Now())
	if err != nil {
		return s.db.Failure(err)
	}
	var spending []*spendJob
	for _, j := range jobs {
		if j.answer = read[j.Link].answer(j, earlier); j.unpaid() {
			spending = append(spending, j)
		}
	}
	if len(spending) == 0 {
		return nil
	}
	var paid receipt
	return s.db.Write(lifetime, func(ctx context.Context, tx *sqldb.Tx) error { return spend(ctx, tx, spending, read, &paid) })
}

func linksOf(jobs []*spendJob) []sqldb.Value {
	set := map[link.ID]bool{}
	for _, j := range jobs {
		set[j.Link] = true
	}
	return sqldb.Int64s(slices.Sorted(maps.Keys(set)))
}

// spend counts the admitted visitors against their links' limits. The lock on a link's row also guards its
// tickets and spenders.
func spend(ctx context.Context, tx *sqldb.Tx, jobs []*spendJob, read map[link.ID]*quota, paid *receipt) error {
	left := map[link.ID]*quota{}
	err := tx.LockIn(ctx, func(rows *sql.Rows) error {
		var id link.ID
		q := &quota{}
		if err := rows.Scan(&id, &q.limit, &q.spent, sqldb.ScanTime(&q.addedAt)); err != nil {
			return err
		}
		q.free, left[id] = read[id].free, q
		return nil
	}, "SELECT id, click_limit, spent, limit_added_at FROM links WHERE id IN (?) ORDER BY id", linksOf(jobs))
	if err != nil {
		return err
	}
	now := tx.Now()
	if stored, err := paid.isStored(ctx, tx.Session, now); stored || err != nil {
		return err // an earlier try has committed, and its answers stand
	}
	earlier, err := readAdmitted(ctx, tx.Session, jobs, now)
	if err != nil {
		return err
	}
	changed := map[link.ID]bool{}
	var issued []heldTicket
	var spenders []link.Spender
	for _, j := range jobs {
		if j.answer = left[j.Link].answer(j, earlier); j.Abandoned() {
			j.answer = link.Admission{}
		}
		if !j.unpaid() {
			continue
		}
		if j.Limited {
			left[j.Link].spent++
			changed[j.Link] = true
		}
		if j.Ticket != (link.Ticket{}) {
			earlier.tickets[j.held()], issued = true, append(issued, j.held())
		}
		if len(j.Visitor) > 0 {
			earlier.choices[spenderKey{j.Link, j.Visitor[0]}] = j.Choice
			spenders = append(spenders, link.Spender{Link: j.Link, Visitor: j.Visitor[0], Choice: j.Choice})
		}
	}
	for id := range changed {
		if _, err := tx.Exec(ctx, "UPDATE links SET spent = ? WHERE id = ?", left[id].spent, int64(id)); err != nil {
			return err
		}
	}
	if err := InsertSpenders(ctx, tx, spenders); err != nil {
		return err
	}
	if tx.DB.Engine.Config().Remote {
		issued = append(issued, paid.issue(jobs[0].Link))
	}
	return keepTickets(ctx, tx, issued, now.Add(link.TicketLife))
}

// SettleLimit lets visitors spend a new limit, once the clicks from before addedAt have been counted. It
// does nothing if the limit has been removed and added again since.
func (s *Store) SettleLimit(ctx context.Context, id link.ID, addedAt time.Time) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Exec(ctx, "UPDATE links SET limit_added_at = NULL WHERE id = ? AND limit_added_at = ?", int64(id), sqldb.Micros(addedAt))
		return err
	})
}
