package health

import (
	"context"
	"time"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/limit"
	"pith/internal/link"
	"pith/internal/link/find"
)

// pageSize is how many links are read and queued at a time.
const pageSize = 500

// Request asks for the check of a filter's links.
type Request struct {
	Filter link.Filter
	// Personal includes the links from sheets and those with an external ID. Their destinations are often one person's
	// own, such as a page to unsubscribe on.
	Personal bool
	// OlderThan leaves out the destinations that have been checked more recently.
	OlderThan time.Duration
}

// Receipt says what became of each link of a Request.
type Receipt struct {
	Queued int64
	// Recent links have been checked within OlderThan, or by the unfinished check that this one resumes.
	Recent  int64
	Skipped map[Skip]int64
	// OverLimit links did not fit the actor's rate limit.
	OverLimit int64
	Resumed   bool
}

// order turns links into jobs, for a request or for a round of the schedule.
type order struct {
	priority  int64
	notBefore time.Time
	// again queues a destination even if it has been checked since notBefore.
	again    bool
	personal bool
	// scheduled leaves out the links of anonymous callers, who must not be able to make the server send requests.
	scheduled bool
	// failingSince, if set, leaves out the destinations that have not begun to fail since then.
	failingSince time.Time
	quota        limit.Quota
	Receipt
}

// Check queues the destinations of the links that match, and returns without waiting for them. If an earlier
// request for any of the links is unfinished, it carries that on: what has been checked since is not fetched again.
func (s *Service) Check(ctx context.Context, actor account.Actor, r Request) (Receipt, error) {
	if err := actor.Need(account.Write); err != nil {
		return Receipt{}, err
	}
	if r.OlderThan < 0 {
		return Receipt{}, fault.Bad("older_than", "cannot be negative")
	}
	filter, err := s.Finder.FilterFor(ctx, actor, r.Filter)
	if err != nil {
		return Receipt{}, fault.Within("filter", err)
	}
	now := s.now()
	backlog, err := s.Store.CheckBacklog(ctx, filter, now)
	if err != nil {
		return Receipt{}, err
	}
	o := &order{priority: -now.UnixMicro(), notBefore: now.Add(-r.OlderThan), personal: r.Personal}
	if o.Resumed = backlog.Links > 0 && now.Sub(backlog.Since) < AnswerLife; o.Resumed && backlog.Since.Before(o.notBefore) {
		o.notBefore = backlog.Since
	}
	o.again = !o.Resumed && r.OlderThan == 0
	if actor.Role != account.AdminRole {
		o.quota = limit.Quota{Name: "check-as:" + actor.Owner, Rate: s.Limit}
	}
	for q := (link.Query{Filter: filter, Sort: link.NewestFirst(), Limit: pageSize, Now: now}); ; {
		if q.After, err = s.queuePage(ctx, o, q); err != nil {
			return Receipt{}, err
		} else if q.After == nil {
			break
		}
	}
	if o.OverLimit > 0 && o.Queued == 0 {
		wait := limit.WholeSeconds(s.Limit.TimeFor(o.OverLimit))
		return Receipt{}, fault.New(fault.Limited, "", "too many destinations to check: the limit is %d in %v; try again in %v", s.Limit.Count, s.Limit.Window, wait).After(wait)
	}
	if s.Queued != nil {
		s.Queued()
	}
	return o.Receipt, nil
}

// CheckOne is Check for one link, even a personal one.
func (s *Service) CheckOne(ctx context.Context, actor account.Actor, ref link.Ref) error {
	l, err := s.Finder.Find(ctx, actor, account.Write, ref, find.NotDeleted)
	if err == nil {
		_, err = s.Check(ctx, actor, Request{Filter: link.Filter{IDs: []link.ID{l.ID}}, Personal: true})
	}
	return err
}

// queuePage queues one page of links, and returns the position of the next page, or nil after the last.
func (s *Service) queuePage(ctx context.Context, o *order, q link.Query) (*link.Position, error) {
	links, err := s.Store.List(ctx, q)
	if err != nil || len(links) == 0 {
		return nil, err
	}
	sc, err := s.scope(ctx)
	if err != nil {
		return nil, err
	}
	waiting, err := s.waiting(ctx, links)
	if err != nil {
		return nil, err
	}
	var left, cost int64
	if !o.quota.Off() {
		left = s.Limiter.Left(ctx, o.quota)
	}
	var jobs []Job
	for _, l := range links {
		due, stale := o.jobsOf(sc, l)
		jobs = append(jobs, stale...)
		if len(due) == 0 {
			continue
		}
		if !o.quota.Off() && !waiting[l.ID] {
			if cost+int64(len(due)) > left {
				o.OverLimit++
				continue
			}
			cost += int64(len(due))
		}
		jobs = append(jobs, due...)
		o.Queued++
	}
	if cost > 0 {
		if wait := s.Limiter.Take(ctx, cost, o.quota); wait > 0 { // another request has taken what was left
			return nil, limit.Refusal("destinations to check", wait)
		}
	}
	return q.Sort.PositionOf(links[len(links)-1]), s.Store.QueueChecks(ctx, jobs)
}

// jobsOf returns a job for each destination that is due, and counts a link that has none. The stale jobs
// fetch nothing: they remove the findings of destinations that have gone out of use, as at expiry.
func (o *order) jobsOf(sc scope, l *link.Link) (due, stale []Job) {
	urls, skip := sc.urls(l)
	job := Job{Link: l.ID, Priority: o.priority, NotBefore: o.notBefore}
	for _, f := range l.Findings {
		if job.URL = f.URL; urls[f.URL] == "" {
			stale = append(stale, job)
		}
	}
	if o.scheduled && l.Owner == account.Public {
		return nil, stale
	}
	if skip == "" && !o.personal && l.ForOnePerson() {
		skip = SkipPersonal
	}
	if skip != "" {
		if o.Skipped == nil {
			o.Skipped = map[Skip]int64{}
		}
		o.Skipped[skip]++
		return nil, stale
	}
	for digest, url := range urls {
		if f := l.Findings.Of(digest); (o.again || f.At.Before(o.notBefore)) && !f.Since.Before(o.failingSince) {
			job.URL, job.Host, job.LastCheck = digest, link.DigestOf(hostOf(url)), max(0, f.At.UnixMicro())
			due = append(due, job)
		}
	}
	if len(due) == 0 {
		o.Recent++
	}
	return due, stale
}

// waiting returns the links that have a job in the queue.
func (s *Service) waiting(ctx context.Context, links []*link.Link) (map[link.ID]bool, error) {
	ids := make([]link.ID, len(links))
	for i, l := range links {
		ids[i] = l.ID
	}
	jobs, err := s.Store.ChecksOfLinks(ctx, ids)
	set := map[link.ID]bool{}
	for _, j := range jobs {
		set[j.Link] = true
	}
	return set, err
}
