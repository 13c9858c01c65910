// Package health finds the links whose destinations no longer work. A request or the schedule puts
// destinations in a queue in the database, and any process works through it, one turn at a host at a time.
package health

import (
	"context"
	"time"

	"pith/internal/base/limit"
	"pith/internal/base/outbound"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/link/find"
)

// AnswerLife is how long an answer serves the other links with its URL, and so how long an unfinished check can be resumed.
const AnswerLife = 24 * time.Hour

// Job is one destination of one link, waiting for its check.
type Job struct {
	Link      link.ID
	URL, Host link.Digest
	// Priority orders a host's jobs, and the hosts: the lowest goes first. A request has its time, negated, so
	// that one link never waits behind an earlier request for thousands. A scheduled round has its time.
	Priority int64
	// LastCheck, in Unix microseconds, breaks ties, so that a host that cuts a check short still has every
	// URL checked in the end.
	LastCheck int64
	// NotBefore is the time of the oldest answer that will do.
	NotBefore time.Time
}

// Fetch is an Answer that is kept for the other links with its URL. A purge of Link removes it.
type Fetch struct {
	Answer
	URL  link.Digest
	Link link.ID
}

// Host is what is remembered of a host between turns.
type Host struct {
	ID link.Digest
	// FreeAt is when the next turn may start. No request is sent before QuietUntil.
	FreeAt, QuietUntil time.Time
	// Strikes counts the requests in a row that the host left unanswered, or answered with "slow down".
	Strikes int
	// AnsweredAt is when the host last gave any status, to a destination of AnsweredLink.
	AnsweredAt   time.Time
	AnsweredLink link.ID
}

// Backlog is the unfinished part of the checks that were asked for.
type Backlog struct {
	Links int64
	// Since is the earliest NotBefore, or zero.
	Since time.Time
}

// Store keeps the queue and the links.
type Store interface {
	// QueueChecks adds jobs. One that is waiting already gets the lower Priority and the later NotBefore.
	QueueChecks(ctx context.Context, jobs []Job) error
	ChecksOfLinks(ctx context.Context, ids []link.ID) ([]Job, error)
	// ChecksOfHost orders by Priority, LastCheck and URL.
	ChecksOfHost(ctx context.Context, host link.Digest, limit int) ([]Job, error)
	// CheckBacklog leaves out the jobs of the schedule.
	CheckBacklog(ctx context.Context, f link.Filter, now time.Time) (Backlog, error)
	// FinishChecks removes the jobs, keeps the answers, and stores what change makes of the findings of the
	// jobs' links, with an event for each that breaks or recovers, all in one transaction.
	FinishChecks(ctx context.Context, jobs []Job, fetches []Fetch, change func(*link.Link) link.Findings) error
	// LastAnswer returns the zero Answer if none is kept.
	LastAnswer(ctx context.Context, url link.Digest) (Answer, error)

	// LeaseHosts takes free hosts that have jobs. No other process gets them before until.
	LeaseHosts(ctx context.Context, limit int, until time.Time) ([]*Host, error)
	// ReleaseHost saves h, if the lease that was taken with until is still held.
	ReleaseHost(ctx context.Context, h *Host, until time.Time) error
	// AnsweringHosts returns the hosts with the latest AnsweredAt.
	AnsweringHosts(ctx context.Context, limit int) ([]*Host, error)

	Links(ctx context.Context, ids []link.ID) ([]*link.Link, error)
	List(ctx context.Context, q link.Query) ([]*link.Link, error)
	Count(ctx context.Context, f link.Filter, now time.Time) (int64, error)
	Setting(ctx context.Context, name string) (string, error)
	SwapSetting(ctx context.Context, name, old, text string) (bool, error)
}

// Options are the parts and settings of a Service.
type Options struct {
	Store  Store
	Index  link.Index
	Finder *find.Finder
	Client *outbound.Client
	Base   weburl.Base
	// Pause is the least time between two requests to a host.
	Pause time.Duration
	// BrokenAfter is the least time between the first failure and the one that makes a destination broken.
	BrokenAfter time.Duration
	// Limit is how many destinations one member may have checked. Limiter may be nil if it is off.
	Limit   limit.Rate
	Limiter *limit.Limiter
	// Queued, if set, is called after each request, for a process that does not call Work regularly.
	Queued func()
	Now    func() time.Time
}

// Service takes requests for checks, carries them out, and reports on them.
type Service struct {
	Options
	pace     pacer
	canaries canaries
}

func (s *Service) now() time.Time { return link.StoredTime(s.Now()) }
