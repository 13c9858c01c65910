// Package history lists the changes made to a link, and restores its earlier versions. It also lists the
// changes of many links, and undoes them.
package history

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/limit"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/link/edit"
	"pith/internal/link/find"
)

// Store reads histories.
type Store interface {
	// Events returns a link's events with versions in (after, upTo]. It stops early at the first
	// event after those that reach link.MaxPageBytes.
	Events(ctx context.Context, id link.ID, after, upTo int64, oldestFirst bool, limit int) ([]link.Event, error)
	// BulkChange returns nil if there is no such change.
	BulkChange(ctx context.Context, id link.ChangeID) (*link.Change, error)
	BulkChanges(ctx context.Context, q link.ChangeQuery) ([]*link.Change, error)
	// ChangedLinks returns up to limit of a change's links whose IDs are above after, in that order, and whether
	// there are more. It stops early, after at least one, once they reach link.MaxPageBytes.
	ChangedLinks(ctx context.Context, id link.ChangeID, after link.ID, limit int) (links []link.ChangedLink, more bool, err error)
}

// Options are the parts of a Versions.
type Options struct {
	Store     Store
	Validator *link.Validator
	Finder    *find.Finder
	Editor    *edit.Editor
	TagWatch  link.TagWatch
	// Home is the prefix of the dashboard's URLs.
	Home weburl.Base
	// Now returns the time at the precision that the store keeps.
	Now func() time.Time
}

// Versions gives access to the earlier versions of links.
type Versions struct{ Options }

// History returns a page of a link's events, newest first, and the cursor of the next page.
// It works for a deleted link too.
func (s *Versions) History(ctx context.Context, actor account.Actor, ref link.Ref, cursor string, rows int) (events []link.Event, next string, err error) {
	if err := link.CheckPage(rows); err != nil {
		return nil, "", err
	}
	l, err := s.Finder.Find(ctx, actor, account.Read, ref, find.DeletedToo)
	if err != nil {
		return nil, "", err
	}
	// A cursor is the version of the last event on the previous page. That event is read again, since its Before
	// is the After of this page's first event.
	after, newest, skip := l.Snapshot(), l.Version, 0
	if cursor != "" {
		if newest, err = strconv.ParseInt(cursor, 10, 64); err != nil {
			return nil, "", link.ErrCursor
		}
		skip = 1
	}
	stored, err := s.Store.Events(ctx, l.ID, 0, newest, false, skip+rows)
	if err != nil {
		return nil, "", err
	}
	fitting, size := link.CutPage(stored, len(stored))
	if err := limit.ReserveAnswer(ctx, actor.Owner, size); err != nil {
		return nil, "", err
	}
	if skip == 1 && (len(stored) == 0 || stored[0].Version != newest) {
		return nil, "", link.ErrCursor
	}
	for _, e := range stored {
		e.After, after = after, e.Before
		events = append(events, e)
	}
	if events = events[skip:]; len(events) == rows || len(fitting) < len(stored) {
		return events, strconv.FormatInt(events[len(events)-1].Version, 10), nil
	}
	return append(events, link.Event{Version: after.Version, At: l.CreatedAt, Actor: after.Owner, Token: l.Token, Action: link.CreateAction, After: after}), "", nil
}

// Restore puts a link, even a deleted one, back as it was at a version. Keys that it has gained
// since stay as aliases, since they may be in print. Its owner and team stay too.
func (s *Versions) Restore(ctx context.Context, actor account.Actor, ref link.Ref, version int64) (*link.Link, error) {
	l, err := s.Finder.Find(ctx, actor, account.Write, ref, find.DeletedToo)
	if err != nil {
		return nil, err
	}
	later, err := s.Store.Events(ctx, l.ID, version, math.MaxInt64, true, 1)
	if err != nil {
		return nil, err
	}
	old := l.Snapshot()
	if len(later) > 0 {
		old = later[0].Before
	}
	switch {
	case old.Version != version:
		return nil, fault.Bad("version", "the link's history has no version %d", version)
	case old.Deleted:
		return nil, fault.Bad("version", "the link was deleted at version %d; choose an earlier one", version)
	}
	fields, err := s.Validator.Clean(ctx, actor, old.Restoring(l))
	if err != nil {
		return nil, err
	}
	if l.Deleted() {
		fields.AddAliases = link.Amend(fields.AddAliases, append([]string{l.Key}, l.Aliases...), nil)
	}
	restored, err := s.Editor.Change(ctx, actor, l, fields, link.RestoreAction, func(l *link.Link) (link.Verdict, error) {
		if actor.Role == account.AdminRole {
			l.TakenDown = old.TakenDown
		}
		return l.EditOrRestore(fields, s.Now())
	})
	if fault.Is(err, fault.Conflict) {
		err = s.pointToHolder(ctx, actor, l, fields.GivenKeys(), err)
	}
	return restored, err
}

// pointToHolder adds to a refusal the page of the link that has one of l's keys, if the actor may read that link.
func (s *Versions) pointToHolder(ctx context.Context, actor account.Actor, l *link.Link, keys []string, refusal error) error {
	holder, err := s.Finder.HolderOf(ctx, actor, l.ID, l.Domain, keys)
	if holder == nil {
		return cmp.Or(err, refusal)
	}
	f := *fault.From(refusal)
	f.See = cmp.Or(f.See, s.Home.String()+"/-/links/"+holder.ID.String())
	return &f
}
