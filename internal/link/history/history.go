package link

import (
	"context"
	"math"
	"strconv"
	"time"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/limit"
)

// Event is one entry of a link's history. Only Before is stored: After is the next one's Before,
// and the creation is not stored at all, so a link that is never edited costs nothing here.
type Event struct {
	Version       int64
	At            time.Time
	Actor         string
	Action        Action
	Before, After *Snapshot // Before is nil for the creation
}

// History returns a page of a link's events, newest first, and the cursor of the next page.
// It works for a deleted link too.
func (s *Service) History(ctx context.Context, actor account.Actor, ref Ref, cursor string, rows int) (events []Event, next string, err error) {
	if err := CheckPage(rows); err != nil {
		return nil, "", err
	}
	l, err := s.find(ctx, actor, account.Read, ref, orDeleted)
	if err != nil {
		return nil, "", err
	}
	// A cursor is the version of the last event shown, whose Before this page starts from.
	after, newest, skip := l.Snapshot(), l.Version, 0
	if cursor != "" {
		if newest, err = strconv.ParseInt(cursor, 10, 64); err != nil {
			return nil, "", ErrCursor
		}
		skip = 1
	}
	stored, err := s.store.Events(ctx, l.ID, 0, newest, false, skip+rows)
	if err != nil {
		return nil, "", err
	}
	fitting, size := CutPage(stored, len(stored))
	if err := limit.ReserveAnswer(ctx, actor.Owner, size); err != nil {
		return nil, "", err
	}
	if skip == 1 && (len(stored) == 0 || stored[0].Version != newest) {
		return nil, "", ErrCursor
	}
	for _, e := range stored {
		e.After, after = after, e.Before
		events = append(events, e)
	}
	if events = events[skip:]; len(events) == rows || len(fitting) < len(stored) {
		return events, strconv.FormatInt(events[len(events)-1].Version, 10), nil
	}
	return append(events, Event{Version: after.Version, At: l.CreatedAt, Actor: after.Owner, Action: CreateAction, After: after}), "", nil
}

// Restore puts a link, even a deleted one, back as it was at a version. Keys that it has gained
// since stay as aliases, since they may be in print. Its owner and team stay too.
func (s *Service) Restore(ctx context.Context, actor account.Actor, ref Ref, version int64) (*Link, error) {
	l, err := s.find(ctx, actor, account.Write, ref, orDeleted)
	if err != nil {
		return nil, err
	}
	later, err := s.store.Events(ctx, l.ID, version, math.MaxInt64, true, 1)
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
	fields, err := s.validator.Clean(ctx, actor, old.Restoring(l))
	if err != nil {
		return nil, err
	}
	if l.Deleted() {
		fields.AddAliases = Amend(fields.AddAliases, append([]string{l.Key}, l.Aliases...), nil)
	}
	return s.editKeys(ctx, actor, l, fields, RestoreAction, func(l *Link) (Verdict, error) {
		revived := l.Deleted()
		l.DeletedAt = time.Time{}
		if actor.Role == account.AdminRole {
			l.TakenDown = old.TakenDown
		}
		verdict, err := l.edit(fields, s.now())
		if revived && err == nil {
			l.RestartEnding(s.now())
			return Save, nil
		}
		return verdict, err
	})
}
