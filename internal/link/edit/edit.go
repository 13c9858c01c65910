// Package edit changes and deletes single links. Every change to a stored link, from any package,
// goes through Editor.Modify.
package edit

import (
	"context"
	"errors"
	"time"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/find"
	"pith/internal/link/keyrights"
)

// Store changes links. A write returns only once it is durable and in the change feed.
type Store interface {
	// Modify locks the links that exist among ids and applies change to a copy of each, in one
	// transaction with the entries in their histories. It may call change more than once for a link.
	Modify(ctx context.Context, ids []link.ID, edit link.Edit, change func(*link.Link) link.Verdict) ([]link.Revision, error)
	// FinishChange marks a change as finished, and reports whether it has a record.
	FinishChange(ctx context.Context, id link.ChangeID) (exists bool, err error)
}

// Options are the parts of an Editor.
type Options struct {
	Store     Store
	Index     link.Index
	Validator *link.Validator
	Finder    *find.Finder
	KeyRights *keyrights.Checker
	// Now returns the time at the precision that the store keeps.
	Now func() time.Time
}

// Editor changes links.
type Editor struct {
	Options
	change *link.Change
}

var errKeysContended error = fault.New(fault.Conflict, "key", "other requests are competing for the link's keys; try again")

// WithIndex returns a copy that checks keys against another index.
func (s *Editor) WithIndex(index link.Index) *Editor {
	o := s.Options
	o.Index, o.KeyRights = index, o.KeyRights.WithIndex(index)
	return &Editor{Options: o, change: s.change}
}

// Edit changes a link and returns it.
func (s *Editor) Edit(ctx context.Context, actor account.Actor, ref link.Ref, fields link.Fields) (*link.Link, error) {
	l, err := s.Finder.Find(ctx, actor, account.Write, ref, find.NotDeleted)
	if err == nil {
		fields, err = s.Validator.Clean(ctx, actor, fields.Exempting(l))
	}
	if err != nil {
		return nil, err
	}
	return s.Change(ctx, actor, l, fields, link.EditAction, func(l *link.Link) (link.Verdict, error) {
		if l.Deleted() {
			return link.Keep, ref.ByKey(l).Deleted(l.TakenDown)
		}
		return l.EditBy(actor, fields, s.Now())
	})
}

// Delete makes all of a link's keys answer 410. They stay behind as tombstones.
func (s *Editor) Delete(ctx context.Context, actor account.Actor, ref link.Ref) error {
	l, err := s.Finder.Find(ctx, actor, account.Write, ref, find.NotDeleted)
	if err != nil {
		return err
	}
	_, err = s.Change(ctx, actor, l, link.Fields{}, link.DeleteAction, func(l *link.Link) (link.Verdict, error) {
		if l.Deleted() {
			return link.Keep, ref.ByKey(l).Deleted(l.TakenDown)
		}
		l.TakeDownBy(actor)
		return l.Delete(s.Now()), nil
	})
	return err
}

// Change applies change to one link, if the actor may make it and the link may have the keys in f.
func (s *Editor) Change(ctx context.Context, actor account.Actor, l *link.Link, f link.Fields, action link.Action, change func(*link.Link) (link.Verdict, error)) (*link.Link, error) {
	// The keys are checked before the transaction, and again if another link has taken one meanwhile.
	for range 5 {
		takes, err := s.KeyRights.NewCheck(actor).Edit(ctx, l, f)
		if err != nil {
			return nil, err
		}
		var result *link.Link
		refusal := link.Ref{Name: l.Key}.NotFound()
		how := link.EditOf(actor, action)
		how.Takes = map[link.ID]link.Takes{l.ID: takes}
		_, err = s.Modify(ctx, []link.ID{l.ID}, how, func(l *link.Link) (v link.Verdict) {
			result = l
			v, refusal = link.Permitted(actor, change)(l)
			return v
		})
		if errors.Is(err, link.ErrKeyTaken) {
			continue
		}
		if err == nil {
			err = refusal
		}
		if err != nil {
			return nil, err
		}
		return result, link.MarkBlocked(ctx, s.Index, result)
	}
	return nil, errKeysContended
}

// Modify is Store.Modify, after which this process's redirects see the change at once. It checks no permissions.
func (s *Editor) Modify(ctx context.Context, ids []link.ID, edit link.Edit, change func(*link.Link) link.Verdict) ([]link.Revision, error) {
	edit.Change = s.change
	revisions, err := s.Store.Modify(ctx, ids, edit, change)
	if err != nil {
		return nil, err
	}
	var targets []*link.Target
	for _, r := range revisions {
		targets = append(targets, r.Targets...)
	}
	s.Index.Publish(targets)
	return revisions, nil
}
