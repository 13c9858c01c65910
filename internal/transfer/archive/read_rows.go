package archive

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/base/calendar"
	"pith/internal/key/keytext"
	"pith/internal/link"
	"pith/internal/visitor/agent"
)

// maxID is the largest integer that every JSON parser represents exactly.
const maxID = 1 << 53

var errID = errors.New("an ID must be from 1 to 2^53")

// take converts a line to a Row. For a line that belongs to the Instance it returns the zero Row.
func (r *reader) take(l *line) (row Row, err error) {
	switch {
	case l.Link != nil:
		row.Link, err = r.link(l.Link)
	case l.Change != nil:
		c := l.Change
		row.Change = &Change{c.Link, link.Event{Version: c.Version, At: c.At, Actor: c.Actor, Action: c.Action, Before: c.Before.snapshot()}}
		err = cmp.Or(timed(c.At), c.Before.CheckStored())
	case l.Tombstone != nil:
		row.Tombstone, err = r.tombstone(l.Tombstone)
	case l.Visit != nil:
		v := l.Visit
		row.Visit = &click.Visit{ID: v.ID, Agent: agent.Agent{Bot: v.Bot, Browser: v.Browser, System: v.System, Device: v.Device}}
		if row.Visit.Click, err = v.click(); v.ID < 1 || v.ID > maxID {
			err = errID
		}
	case l.ImportedSecond != nil:
		s := l.ImportedSecond
		row.Second = &Second{click.Second{Link: s.Link, At: s.At.Unix()}, s.Visits}
		err = timed(s.At)
	case l.ImportedRow != nil:
		row.Claim = &link.Claim{Value: int64(l.ImportedRow.Link)}
		err = fromHex("fingerprint", l.ImportedRow.Fingerprint, row.Claim.Hash[:])
	case l.Day != nil:
		row.Rollup, err = l.Day.stored(click.DayWidth)
	case l.Quarter != nil:
		row.Rollup, err = l.Quarter.stored(click.QuarterWidth)
	case l.DomainTotal != nil:
		t := l.DomainTotal
		row.Total = &click.Counter{Subject: click.DomainSubject(t.Domain), Clicks: t.Clicks, BotClicks: t.BotClicks, FreeClicks: t.FreeClicks, First: t.FirstClickAt, Last: t.LastClickAt}
		err = inRange(t.FirstClickAt, t.LastClickAt)
	case l.PendingClick != nil:
		row.Pending = &click.Click{}
		*row.Pending, err = l.PendingClick.click()
		row.Pending.Visitor = l.PendingClick.Visitor
	case l.PendingMiss != nil:
		m := l.PendingMiss
		row.Pending, err = click.Missed(m.Domain, m.Key, m.At, m.Visits), timed(m.At)
	default:
		return row, r.takeInstance(l)
	}
	if id := row.LinkID(); err == nil && id != nil && (*id < 1 || *id > maxID) {
		err = errID
	}
	return row, err
}

func timed(at time.Time) error {
	if at.IsZero() {
		return errors.New("lacks its time")
	}
	return inRange(at)
}

// inRange checks that each time is in the supported range. It skips zero times.
func inRange(times ...time.Time) error {
	for _, t := range times {
		if err := calendar.Check("", t); err != nil && !t.IsZero() {
			return fmt.Errorf("each time %w", err)
		}
	}
	return nil
}

// snapshot disables a link whose password was withheld, since it would otherwise be open to all. It
// also disables a link that is taken down and not deleted.
func (s settings) snapshot() *link.Snapshot {
	s.Disabled = s.Disabled || s.PasswordWithheld || s.TakenDown && !s.Deleted
	return &s.Snapshot
}

func (r *reader) link(f *fullLink) (*link.Link, error) {
	switch {
	case f.ID <= r.lastLink:
		return nil, errors.New("a link's id must be above 0, and above that of the link before")
	case f.Deleted == f.DeletedAt.IsZero():
		return nil, errors.New("deleted and deleted_at go together")
	case f.Origin == "" || f.CreatedAt.IsZero():
		return nil, errors.New("origin and created_at are required")
	}
	r.lastLink, r.withheld, r.disabled = f.ID, f.PasswordWithheld, f.Disabled
	s := f.snapshot()
	return &link.Link{
		ID: f.ID, Domain: f.Domain, Key: s.Key, Aliases: s.Aliases, Origin: f.Origin, Generated: f.GeneratedKey, Owner: s.Owner, Team: s.Team,
		Title: s.Title, Notes: s.Notes, Settings: s.Settings, Scope: f.ReuseScope, Version: s.Version,
		CreatedAt: f.CreatedAt, DeletedAt: f.DeletedAt, EndsAt: f.EndsAt,
		Clicks: f.Clicks, BotClicks: f.BotClicks, ImportedClicks: f.ImportedClicks, ErasedImports: f.ErasedImports, Spent: f.SpentClicks, FreeClicks: f.FreeClicks,
		FirstClickAt: f.FirstClickAt, LastClickAt: f.LastClickAt,
	}, cmp.Or(r.knownDomain(f.Domain), s.CheckStored(), inRange(f.CreatedAt, f.DeletedAt, f.EndsAt, f.FirstClickAt, f.LastClickAt))
}

func (r *reader) tombstone(t *tombstone) (*link.KeyRecord, error) {
	if !keytext.Storable(t.Key) || t.Version < 1 {
		return nil, errors.New("a tombstone needs a key and a version")
	}
	target := &link.Target{Domain: t.Domain, Key: t.Key, Version: t.Version, LinkID: t.Link, Owner: t.Owner, Custom: t.Custom, Deleted: true}
	if t.ForwardPath {
		target.Controls = &link.Controls{ForwardPath: true}
	}
	record := &link.KeyRecord{Target: target, RecyclableFrom: t.RecyclableFrom}
	if t.TakenDown {
		record.TakeDown()
	}
	return record, cmp.Or(r.knownDomain(t.Domain), inRange(t.RecyclableFrom))
}

func (v *redirect) click() (click.Click, error) {
	flags, err := click.ParseFlags(v.Flags)
	return click.Click{
		Link: v.Link, At: v.At, Flags: flags, Domain: v.Domain, Key: v.Key, Destination: v.Destination, Variant: v.Variant,
		Referrer: v.Referrer, UserAgent: v.UserAgent, Language: v.Language, Country: v.Country, City: v.City,
	}, cmp.Or(err, timed(v.At))
}

func (r *rollup) stored(width time.Duration) (*click.Rollup, error) {
	subject := click.LinkSubject(r.Link)
	switch {
	case (r.Link > 0) == (r.Domain != nil):
		return nil, errors.New("a roll-up is of either a link or a domain")
	case r.Start.IsZero() || !r.Start.Truncate(width).Equal(r.Start):
		return nil, errors.New("start must be the start of a day, or of a quarter of an hour, in UTC")
	case r.Domain != nil:
		subject = click.DomainSubject(*r.Domain)
	}
	detail, err := r.Lists.Detail()
	return &click.Rollup{
		RollupID: click.RollupID{Width: width, Start: r.Start.UTC(), Subject: subject},
		Totals:   click.Totals{Clicks: r.Clicks, BotClicks: r.BotClicks, Visitors: r.Visitors, Misses: r.Misses}, Detail: detail,
	}, cmp.Or(err, inRange(r.Start))
}
