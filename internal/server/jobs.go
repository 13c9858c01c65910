package server

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"pith/internal/analytics/fold"
	"pith/internal/base/delay"
	"pith/internal/base/panics"
)

const (
	// A crash may lose at most a second of clicks. flushEvery leaves most of that second for the write.
	flushEvery     = 200 * time.Millisecond
	foldEvery      = 250 * time.Millisecond
	compactEvery   = 5 * time.Second
	keyCountEvery  = 5 * time.Second
	pollEvery      = time.Second
	settingsEvery  = 5 * time.Second
	retentionEvery = 5 * time.Second
	dropsEvery     = 10 * time.Second
	cleanUpEvery   = time.Minute
	indexEvery     = time.Second
	analyzeEvery   = 5 * time.Second
	eraseEvery     = 5 * time.Second
	// indexFor is short, since the search index's filters are updated only at the end of a run.
	indexFor = 5 * time.Second
	// jobTimeout ends a long run of a job, or one stuck on a lost connection. The next run continues the work.
	jobTimeout = time.Minute
)

// startJobs starts the background work. Each job is safe to run in any number of processes.
func (s *Server) startJobs(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var jobs sync.WaitGroup
	// startLong is for a job that could not carry on where a time-out left it.
	startLong := func(name string, period time.Duration, job func(context.Context) error) {
		round := &jobRound{turn: make(chan struct{}, 1), run: job}
		s.jobs.Store(name, round)
		jobs.Go(func() { s.repeat(ctx, name, period, round.do) })
	}
	start := func(name string, period time.Duration, job func(context.Context) error) {
		startLong(name, period, withJobTimeout(job))
	}
	start("storing clicks", flushEvery, s.clicks.Flush)
	if rs := &s.replica; rs.spool != nil {
		start("storing spooled clicks", flushEvery, rs.spool.Drain)
		start("storing the clicks of stopped nodes", pollEvery, rs.spool.Adopt)
		start("noting the latest changes", flushEvery, func(context.Context) error { return rs.note(s.resolver) })
		start("writing the signpost in Redis", pollEvery, s.writeSignpost)
	}
	pace, folder := fold.Pace{Processors: runtime.GOMAXPROCS(0)}, fold.Folder{Store: s.store}
	start("folding clicks", foldEvery, func(ctx context.Context) error {
		if !folder.Midway() && !pace.Due(s.clicks.Counts().Accepted, time.Now()) {
			return nil
		}
		return folder.Fold(ctx)
	})
	start("counting keys", keyCountEvery, s.links.RefreshKeyCounts)
	start("noting when tokens were used", pollEvery, s.accounts.FlushUses)
	start("tidying the database", cleanUpEvery, s.store.DeleteExpired)
	startLong("finishing hand-overs", settingsEvery, s.accounts.ResumeHandOvers)
	startLong("compacting visits", compactEvery, s.store.CompactVisits)
	start("indexing links for search", indexEvery, func(ctx context.Context) error { return s.store.IndexLinks(ctx, indexFor) })
	start("refreshing the planner's statistics", analyzeEvery, s.store.RefreshStatistics)
	start("shortening SQLite's log", pollEvery, s.store.ShortenLog)
	start("erasing purged text", eraseEvery, func(ctx context.Context) error {
		_, err := s.store.ErasePurged(ctx)
		return err
	})
	start("reading the time zone", settingsEvery, s.timeZone.Refresh)
	start("reading the secret of click IDs", settingsEvery, s.clickIDs.Refresh)
	start("replacing the visitors' secret", pollEvery, func(ctx context.Context) error { return s.visitors.Refresh(ctx, s.Now()) })
	start("sampling visits", pollEvery, s.resample)
	start("answering for the status", answerEvery, s.vitals.member.Answer)
	start("sending webhooks", dispatchEvery, s.outbox.Dispatch)
	start("trimming webhooks' backlogs", trimEvery, s.outbox.Trim)
	if file := s.monitor.file; file != nil {
		start("reopening --access-log", pollEvery, func(context.Context) error { return file.Reopen() })
	}
	if s.serve.FetchTitles {
		start("fetching titles", titlesEvery, s.fetchTitles)
	}
	startLong("checking destinations", checksEvery, s.checks.Work)
	if s.serve.CheckEvery > 0 {
		start("scheduling checks", min(scheduleEvery, s.serve.CheckEvery), s.scheduleChecks)
	}
	if s.places != nil {
		start("reloading --geoip", pollEvery, s.reloadPlaces)
	}
	if keep := s.serve.VisitRetention; keep > 0 {
		startLong("deleting old visits", retentionEvery, func(ctx context.Context) error { return s.store.DeleteVisits(ctx, s.Now().Add(-keep)) })
	}
	if keep := s.serve.AuditRetention; keep > 0 {
		start("trimming the audit log", cleanUpEvery, func(ctx context.Context) error { return s.store.DeleteAuditBefore(ctx, s.Now().Add(-keep)) })
	}

	var reported int64
	reportDrops := func() {
		if dropped := s.clicks.Counts().Dropped; dropped > reported {
			s.Log.Warn("dropped clicks, because --click-queue was full", "dropped", dropped-reported, "total", dropped)
			reported = dropped
		}
	}
	start("reporting drops", dropsEvery, func(context.Context) error {
		reportDrops()
		return nil
	})

	return func() {
		cancel()
		jobs.Wait()
		reportDrops()
	}
}

// jobRound runs a job once, and never twice at the same time.
type jobRound struct {
	turn chan struct{} // holds a token during a round
	run  func(context.Context) error
}

func (r *jobRound) do(ctx context.Context) error {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
		return r.run(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// RunJob runs one round of a background job on a running server, so that a test need not wait for the job's ticker.
func (s *Server) RunJob(ctx context.Context, name string) error {
	round, found := s.jobs.Load(name)
	if !found {
		return fmt.Errorf("there is no background job called %q", name)
	}
	return round.(*jobRound).do(ctx)
}

// errJobTimedOut is neither a failure nor a success: there may only have been too much work for one run.
var errJobTimedOut = errors.New("the round has lasted too long")

func withJobTimeout(job func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, jobTimeout)
		defer cancel()
		if err := job(ctx); ctx.Err() == nil {
			return err
		}
		return errJobTimedOut
	}
}

// repeat logs when a job starts to fail and when it recovers, not each time.
func (s *Server) repeat(ctx context.Context, name string, period time.Duration, job func(context.Context) error) {
	tick := time.NewTicker(period)
	defer tick.Stop()
	for last := error(nil); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		err := panics.Catch(func() error { return job(ctx) })
		switch {
		case ctx.Err() != nil, errors.Is(err, errJobTimedOut):
			continue
		case panics.Caused(err) && !panics.Caused(last):
			s.Log.Error("a background job panicked, and will be tried again", "job", name, "error", err)
		case err != nil && last == nil:
			s.Log.Warn("a background job failed, and will be tried again", "job", name, "error", err)
		case err == nil && last != nil:
			s.Log.Info("a background job works again", "job", name)
		}
		last = err
		s.monitor.failing.Store(name, err != nil)
	}
}

// drainClicks stores the last clicks, and folds what it can so that local commands see them. Purges
// are finished after that, since a click holds its link's destination.
func (s *Server) drainClicks(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.serve.ShutdownTimeout)
	defer cancel()
	for err := s.clicks.Flush(ctx); err != nil; err = s.clicks.Flush(ctx) {
		if delay.For(ctx, flushEvery) != nil {
			return fmt.Errorf("dropped the clicks that could not be stored, %d in all: %w", s.clicks.Counts().Queued, err)
		}
	}
	if rs := &s.replica; rs.spool != nil && (s.resolver.Stats().FeedFailing || rs.spool.Drain(ctx) != nil) {
		return nil // closeSpool reports the clicks that are left
	}
	if err := panics.Catch(func() error { return fold.All(ctx, s.store) }); err != nil {
		s.Log.Warn("some stored clicks will be counted after the next start", "error", err)
	}
	if err := panics.Catch(func() error { return s.finishPurges(ctx) }); err != nil {
		s.Log.Warn("some purged text will be erased after the next start", "error", err)
	}
	return nil
}

// finishPurges erases purged text from the database's files, for a process that is about to end.
func (c *core) finishPurges(ctx context.Context) error {
	for {
		if more, err := c.store.ErasePurged(ctx); err != nil || !more {
			return err
		}
	}
}
