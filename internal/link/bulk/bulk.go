// Package bulk edits, deletes, restores or purges every link that a filter matches, or replaces text in their
// destinations. Renaming and deleting a tag are such edits. All but a purge can be undone.
package bulk

import (
	"context"
	"time"

	"pith/internal/account"
	"pith/internal/account/audit"
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/edit"
	"pith/internal/link/find"
)

// Store finds the links to change.
type Store interface {
	List(ctx context.Context, q link.Query) ([]*link.Link, error)
	Count(ctx context.Context, f link.Filter, now time.Time) (int64, error)
	// BeforeReplacing calls visit for each link that has had text replaced, with what the link was before
	// the latest replacement.
	BeforeReplacing(ctx context.Context, ids []link.ID, visit func(link.ID, *link.Snapshot)) error
	// SweepVisits removes the visits and roll-ups of the links that have been purged.
	SweepVisits(ctx context.Context) error
}

// Options are the parts of a Changer.
type Options struct {
	Store     Store
	Index     link.Index
	Validator *link.Validator
	Finder    *find.Finder
	Editor    *edit.Editor
	TagWatch  link.TagWatch
	// Now returns the time at the precision that the store keeps.
	Now func() time.Time
}

// Changer changes many links at once.
type Changer struct{ Options }

// Request is a change to every link that a filter matches.
type Request struct {
	Filter link.Filter
	// All must be set for an empty filter to mean every link.
	All     bool
	Action  link.Action
	Changes link.Fields
	// Find and Replace are the texts of link.ReplaceAction. Replace may point to "".
	Find    string
	Replace *string
	DryRun  bool
}

// Result counts what a Request did.
type Result struct {
	// ChangeID undoes the change. It is "" if no link changed, and for a purge.
	ChangeID link.ChangeID
	// Matched counts, for a replacement, only the links that have the text.
	Matched int64
	Changed int64
	// Skips are the links that were left alone because the change would break a limit, such as the number
	// of tags, or because only their owner or an admin may make it.
	link.Skips
	// TakenDown counts the links for which the change is a takedown, in a dry run too.
	TakenDown int64
	DryRun    bool
	// Stops is set by a dry run if the change erases links or turns their visitors away.
	Stops bool
	// Repoints is set by a dry run if the change replaces destinations.
	Repoints bool
	// Preview has the first destinations that a dry run of a replacement would change.
	Preview []Replacement
}

// job is one Request that has been checked.
type job struct {
	*Changer
	Request
	actor  account.Actor
	editor *edit.Editor
	// choose, if set, returns those of the listed links that are to be changed.
	choose func(context.Context, []*link.Link) ([]*link.Link, error)
	// step plans the change to a listed link.
	step   func(*link.Link) edit.Step
	result Result
}

// Bulk applies b, newest link first, a chunk to a transaction. Running it again after an
// interruption finishes the job.
func (s *Changer) Bulk(ctx context.Context, actor account.Actor, b Request) (Result, error) {
	j, err := s.newJob(ctx, actor, b)
	if err != nil {
		return Result{}, err
	}
	switch {
	case b.DryRun:
		err = j.dryRun(ctx)
	case b.Action == link.PurgeAction:
		j.editor = s.Editor.In(link.NewIrreversibleChange(actor, audit.PurgeLinks, s.Now()))
		if err = j.run(ctx); err == nil {
			err = s.Store.SweepVisits(ctx) // an interrupted purge may have left visits behind
		}
		err = link.Interrupted(err, j.result.Changed, "")
	default:
		record := link.NewChange(actor, b.Action, s.Now())
		j.editor = s.Editor.In(record)
		if err = j.run(ctx); err == nil && j.result.Changed > 0 {
			j.result.ChangeID, err = s.Editor.EndChange(ctx, record)
		}
		err = link.Interrupted(err, j.result.Changed, record.ID)
	}
	return j.result, err
}

func (s *Changer) newJob(ctx context.Context, actor account.Actor, b Request) (_ *job, err error) {
	if b.Filter, err = s.Finder.FilterToChange(ctx, actor, b.Filter, b.All); err != nil {
		return nil, err
	}
	j := &job{Changer: s, Request: b, actor: actor, editor: s.Editor, result: Result{DryRun: b.DryRun}}
	switch {
	case b.Action != link.EditAction && !b.Changes.Empty():
		return nil, fault.Bad("changes", `goes only with the action "edit"`)
	case b.Action != link.ReplaceAction && b.Find != "":
		return nil, fault.Bad("find", `goes only with the action "replace"`)
	case b.Action != link.ReplaceAction && b.Replace != nil:
		return nil, fault.Bad("replace", `goes only with the action "replace"`)
	}
	switch b.Action {
	case link.EditAction:
		err = j.prepareEdit(ctx)
	case link.ReplaceAction:
		err = j.prepareReplace(ctx)
	case link.DeleteAction:
		j.step = j.deletion
	case link.RestoreAction:
		err = j.prepareRestore()
	case link.PurgeAction:
		if j.Filter.State == "" {
			j.Filter.State = link.AnyState // what was deleted earlier must be erased too
		}
		j.step = j.purge
	default:
		err = fault.Bad("action", "must be edit, replace, delete, restore or purge")
	}
	return j, err
}

func (j *job) prepareEdit(ctx context.Context) (err error) {
	if j.Changes.Empty() {
		return fault.Bad("changes", "must name at least one field to change")
	}
	if j.Changes.Rename != nil || j.Changes.Aliases != nil || len(j.Changes.AddAliases) > 0 {
		return fault.Bad("changes", "cannot set key or aliases, since a key leads to one link")
	}
	if j.Changes, err = j.Validator.Clean(ctx, j.actor, j.Changes); err != nil {
		return fault.Within("changes", err)
	}
	added := j.Changes.AddedSize()
	change := func(l *link.Link) (link.Verdict, error) {
		if l.Deleted() {
			return link.Keep, nil
		}
		return l.EditBy(j.actor, j.Changes, j.Now())
	}
	j.step = func(l *link.Link) edit.Step {
		return edit.Step{Link: l, Fields: j.Changes, Change: change, Added: added}
	}
	return nil
}
