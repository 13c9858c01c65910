package link

import (
	"bytes"
	"context"
	"errors"
	"time"

	"pith/internal/account"
	"pith/internal/base/fault"
)

// Edit changes a link and returns it.
func (s *Service) Edit(ctx context.Context, actor account.Actor, ref Ref, fields Fields) (*Link, error) {
	l, err := s.find(ctx, actor, account.Write, ref, undeleted)
	if err == nil {
		fields, err = s.validator.Clean(ctx, actor, fields.Exempting(l))
	}
	if err != nil {
		return nil, err
	}
	return s.editKeys(ctx, actor, l, fields, EditAction, func(l *Link) (Verdict, error) {
		if l.Deleted() {
			return Keep, ref.deleted(l.TakenDown)
		}
		return l.editBy(actor, fields, s.now())
	})
}

// Delete makes all of a link's keys answer 410. They stay behind as tombstones.
func (s *Service) Delete(ctx context.Context, actor account.Actor, ref Ref) error {
	l, err := s.find(ctx, actor, account.Write, ref, undeleted)
	if err != nil {
		return err
	}
	_, err = s.editKeys(ctx, actor, l, Fields{}, DeleteAction, func(l *Link) (Verdict, error) {
		if l.Deleted() {
			return Keep, ref.deleted(l.TakenDown)
		}
		l.takeDown(actor)
		return l.delete(s.now()), nil
	})
	return err
}

// editKeys applies a change to one link, which may give it the keys in f.
func (s *Service) editKeys(ctx context.Context, actor account.Actor, l *Link, f Fields, action Action, change func(*Link) (Verdict, error)) (*Link, error) {
	// The keys are judged before the transaction, and again if one has changed hands meanwhile.
	for range 5 {
		takes, err := s.admit(ctx, actor, l, f)
		if err != nil {
			return nil, err
		}
		var result *Link
		refusal := Ref{Name: l.Key}.notFound()
		_, err = s.modify(ctx, []ID{l.ID}, Edit{Actor: actor.Owner, Action: action, Takes: takes}, func(l *Link) (v Verdict) {
			result = l
			v, refusal = permitted(actor, change)(l)
			return v
		})
		if errors.Is(err, ErrKeyTaken) {
			continue
		}
		if err == nil {
			err = refusal
		}
		if err != nil {
			return nil, err
		}
		return result, s.mark(ctx, result)
	}
	return nil, fault.New(fault.Conflict, "key", "other requests are competing for the link's keys; try again")
}

func (s *Service) modify(ctx context.Context, ids []ID, edit Edit, change func(*Link) Verdict) ([]Revision, error) {
	revisions, err := s.store.Modify(ctx, ids, edit, change)
	if err != nil {
		return nil, err
	}
	for _, r := range revisions {
		s.index.Publish(r.Targets)
	}
	return revisions, nil
}

func (l *Link) edit(fields Fields, now time.Time) (Verdict, error) {
	before := l.Clone()
	if err := fields.Apply(l, now); err != nil {
		return Keep, err
	}
	if l.Snapshot().Encode() == before.Snapshot().Encode() {
		return Keep, nil
	}
	if !bytes.Equal(l.identity(), before.identity()) {
		l.Scope = "" // its key is no longer the one that these settings would be given
	}
	return Save, nil
}

func (l *Link) delete(now time.Time) Verdict {
	if l.Deleted() {
		return Keep
	}
	l.DeletedAt = now
	if l.EndsAt.IsZero() || l.EndsAt.After(now) {
		l.EndsAt = now
	}
	return Save
}
