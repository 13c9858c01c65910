package history

import (
	"context"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/edit"
)

// maxPasses bounds how often an undo goes through its links. A further pass is for a link that wants a key
// back, which another link of the change gave up later in the pass before.
const maxPasses = 4

var (
	errPurged    error = fault.New(fault.NotFound, "", "it has been purged")
	errOutOfView error = fault.New(fault.Forbidden, "", "it is not yours to change")
	errEdited    error = fault.New(fault.Conflict, "", "it has been edited since")
	errDeleted   error = fault.New(fault.Conflict, "", "it has been deleted since")
	errTakenDown error = fault.New(fault.Forbidden, "", "only an admin can take a link down, or lift that")
)

// Undone counts what an undo did or, in a dry run, would do. Each link of the change is in one of the counts.
type Undone struct {
	// ChangeID names the undo, which can be undone in turn. It is "" if no link has been put back.
	ChangeID link.ChangeID
	// Changed links were put back. Deleted counts those of them that are deleted thereby.
	Changed, Deleted int64
	// Unchanged links were as before the change already.
	Unchanged int64
	link.Skips
}

// undoing is one call of Undo.
type undoing struct {
	*Versions
	Undone
	moves
	renaming
	actor      account.Actor
	dryRun     bool
	editor     *edit.Editor
	validation link.Validation
	// contended means that a link of this pass could not have its keys.
	contended bool
}

// Undo puts each link of a change back as it was, and deletes those that the change created. It skips a link
// that has been edited since, unless those edits have been undone too. Repeating it does no harm, and
// finishes an undo that was interrupted.
func (s *Versions) Undo(ctx context.Context, actor account.Actor, id link.ChangeID, dryRun bool) (Undone, error) {
	change, err := s.FindChange(ctx, actor, account.Write, id)
	if err != nil {
		return Undone{}, err
	}
	record, err := s.recordOfUndo(ctx, actor, change)
	if err != nil {
		return Undone{}, err
	}
	u := &undoing{Versions: s, actor: actor, dryRun: dryRun, editor: s.Editor.In(record)}
	if u.validation, err = s.Validator.Begin(ctx, actor); err != nil {
		return Undone{}, err
	}
	err = u.prepareMoves(ctx, change)
	for pass, more := 1, true; more && err == nil; pass++ {
		before := u.Changed
		u.Skips, u.Unchanged, u.contended = link.Skips{}, -before, false // this pass finds the earlier ones' links unchanged
		err = u.eachPage(ctx, id, u.revert)
		more = u.contended && u.Changed > before && pass < maxPasses && !dryRun
	}
	if u.Unchanged = max(0, u.Unchanged); err == nil && !dryRun {
		u.ChangeID, err = s.Editor.EndChange(ctx, record)
	}
	if err == nil && u.renamed != nil {
		err = u.renamed()
	}
	if dryRun {
		return u.Undone, err
	}
	return u.Undone, link.Interrupted(err, u.Changed, record.ID)
}

// recordOfUndo returns the actor's earlier undo of the change, which a repeat adds to, or else a new record.
func (s *Versions) recordOfUndo(ctx context.Context, actor account.Actor, change *link.Change) (*link.Change, error) {
	if change.UndoneBy != "" {
		earlier, err := s.Store.BulkChange(ctx, change.UndoneBy)
		if err != nil {
			return nil, err
		} else if earlier != nil && earlier.Actor == actor.Owner {
			earlier.Begin(actor, s.Now())
			return earlier, nil
		}
	}
	record := link.NewChange(actor, link.UndoAction, s.Now())
	record.Undoes = change.ID
	return record, nil
}

func (u *undoing) eachPage(ctx context.Context, id link.ChangeID, visit func(context.Context, []link.ChangedLink) error) error {
	for after, more := link.ID(0), true; more; {
		var links []link.ChangedLink
		var err error
		if links, more, err = u.Store.ChangedLinks(ctx, id, after, edit.ChunkSize); err != nil || len(links) == 0 {
			return err
		}
		if err := visit(ctx, links); err != nil {
			return err
		}
		after = links[len(links)-1].Link
	}
	return nil
}

// former returns what the undo makes of a link that is not back yet, or why it leaves the link alone.
func (u *undoing) former(ctx context.Context, c link.ChangedLink) (*link.Snapshot, error) {
	switch {
	case !c.Now.VisibleTo(u.actor):
		return nil, errOutOfView
	case c.Edited() && c.Now.Deleted():
		return nil, errDeleted
	case c.Edited():
		return nil, errEdited
	}
	former := c.Former()
	if c.Now.Deleted() && c.Now.Team == "" && former.Team != "" { // removing a team takes it off deleted links
		if _, err := account.KnownTeam(ctx, u.Validator.People, "team", former.Team); fault.Is(err, fault.Invalid) {
			former.Team = ""
		} else if err != nil {
			return nil, err
		}
	}
	err := u.check(ctx, c.Now, former)
	if err == nil && u.tied[c.Link] {
		err = errTied
	}
	return former, err
}

func (u *undoing) revert(ctx context.Context, links []link.ChangedLink) error {
	var steps []edit.Step
	var deletes []bool
	for _, c := range links {
		switch {
		case c.Now == nil:
			u.Skip(&link.Link{ID: c.Link}, errPurged)
		case !c.Now.VisibleTo(u.actor):
			u.Skip(&link.Link{ID: c.Link}, errOutOfView)
		case c.IsBack():
			u.Unchanged++
		default:
			former, err := u.former(ctx, c)
			if fault.IsFailure(err) {
				return err
			} else if err != nil {
				u.Skip(c.Now, err)
				continue
			}
			if err := u.noteTags(ctx, c.Now.Tags, former.Tags); err != nil {
				return err
			}
			step := edit.Step{Link: c.Now, Added: former.Size(), Change: func(l *link.Link) (link.Verdict, error) {
				return l.Revert(former, u.Now()), nil
			}}
			if !u.dryRun || !u.waiting[c.Link] { // a dry run frees no key
				step.Fields = former.Reverting(c.Now)
			}
			steps, deletes = append(steps, step), append(deletes, former.Deleted)
		}
	}
	outcomes, err := u.take(ctx, steps)
	for i, o := range outcomes {
		if o.Refusal != nil {
			u.Skip(steps[i].Link, o.Refusal)
			u.contended = u.contended || fault.Is(o.Refusal, fault.Conflict)
		} else if u.Changed++; deletes[i] {
			u.Deleted++
		}
	}
	return err
}

func (u *undoing) take(ctx context.Context, steps []edit.Step) ([]edit.Outcome, error) {
	if u.dryRun {
		return u.editor.TryAll(ctx, u.actor, steps)
	}
	return u.editor.ChangeAll(ctx, u.actor, link.UndoAction, steps)
}

// check refuses to put back what the actor may no longer set, and a destination that would get 410. It accepts
// whatever else the link had, although a new link might not.
func (u *undoing) check(ctx context.Context, l *link.Link, former *link.Snapshot) error {
	if former.TakenDown != l.TakenDown && u.actor.Role != account.AdminRole {
		return errTakenDown
	}
	if policy := u.validation.Policy; !former.Deleted && !l.AnyDestination(policy.Bars) {
		for field, url := range former.Link().Destinations() {
			if policy.Bars(url) {
				return fault.Bad(field, "led to %s, which this instance no longer allows", policy.ComparedPart(url))
			}
		}
	}
	if former.Owner == l.Owner && former.Team == l.Team {
		return nil
	}
	var f link.Fields
	if former.Owner != l.Owner && former.Owner != account.Public {
		f.Owner = &former.Owner
	}
	if former.Team != l.Team {
		f.Team = &former.Team
	}
	_, err := u.validation.Clean(ctx, f)
	return err
}
