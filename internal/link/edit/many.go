package edit

import (
	"context"
	"errors"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// ChunkSize is the most links in one transaction, so that creations never wait long behind a change of many.
const ChunkSize = 1000

// ErrStale refuses a Step whose link was edited or purged after it was read.
var ErrStale error = fault.New(fault.Conflict, "", "another request has just changed the link; try again")

// In returns a copy whose every edit is part of a change, and is undone with it. c may be nil.
func (s *Editor) In(c *link.Change) *Editor { return &Editor{Options: s.Options, change: c} }

// EndChange records that a change was not interrupted. It returns the change's ID, or "" if it changed no link.
func (s *Editor) EndChange(ctx context.Context, c *link.Change) (link.ChangeID, error) {
	// The work is done, so a client that has just gone must not make it look interrupted.
	if exists, err := s.Store.FinishChange(context.WithoutCancel(ctx), c.ID); !exists || err != nil {
		return "", err
	}
	return c.ID, nil
}

// Step is a change to one link, planned on a copy that was read earlier.
type Step struct {
	Link *link.Link
	// Fields are cleaned, and serve only to check the keys that the link gains. Change makes the edit.
	Fields link.Fields
	Change func(*link.Link) (link.Verdict, error)
	// Added is about the bytes that Change adds to the link, if Fields does not tell.
	Added int
}

func (s Step) size() int {
	if s.Added > 0 || s.Fields.Empty() {
		return s.Link.Size() + s.Added
	}
	return s.Link.Size() + s.Fields.AddedSize()
}

// Outcome is what became of a Step.
type Outcome struct {
	// Refusal says why the link was left alone, and is nil if the step was taken.
	Refusal error
	// Changed is false if the link was already as the step asks. TakenDown means that the step took it down.
	Changed, TakenDown bool
}

// apply makes the change on l, if the actor may.
func (s Step) apply(actor account.Actor, l *link.Link) (link.Verdict, Outcome) {
	verdict, err := link.Permitted(actor, s.Change)(l)
	if err != nil {
		return link.Keep, Outcome{Refusal: err}
	}
	return verdict, Outcome{Changed: verdict != link.Keep, TakenDown: l.TakenDown && !s.Link.TakenDown}
}

// TryAll returns the outcomes that ChangeAll would, if no step depended on another. It changes nothing.
func (s *Editor) TryAll(ctx context.Context, actor account.Actor, steps []Step) ([]Outcome, error) {
	outcomes := make([]Outcome, len(steps))
	if _, err := s.checkKeys(ctx, actor, steps, outcomes); err != nil {
		return nil, err
	}
	for i, step := range steps {
		if outcomes[i].Refusal == nil {
			_, outcomes[i] = step.apply(actor, step.Link.Clone())
		}
	}
	return outcomes, nil
}

// ChangeAll is Change for many different links, in few transactions. After an error, it returns outcomes only
// for the steps that were done.
func (s *Editor) ChangeAll(ctx context.Context, actor account.Actor, action link.Action, steps []Step) ([]Outcome, error) {
	outcomes := make([]Outcome, len(steps))
	for done := 0; done < len(steps); {
		end := done
		for size := 0; end < len(steps) && end-done < ChunkSize && size < link.MaxPageBytes; end++ {
			size += steps[end].size()
		}
		if err := s.changeTogether(ctx, actor, action, steps[done:end], outcomes[done:end]); err == nil {
			done = end
		} else if !errors.Is(err, link.ErrKeyTaken) {
			return outcomes[:done], err
		}
		// If two steps want one key, or another request has just taken it, each step gets its own transaction.
		for ; done < end; done++ {
			if err := s.changeTogether(ctx, actor, action, steps[done:done+1], outcomes[done:done+1]); errors.Is(err, link.ErrKeyTaken) {
				outcomes[done] = Outcome{Refusal: errKeysContended}
			} else if err != nil {
				return outcomes[:done], err
			}
		}
	}
	return outcomes, nil
}

// checkKeys resets the outcomes, refuses the steps whose links may not have their keys, and returns the
// tombstones that the others would take.
func (s *Editor) checkKeys(ctx context.Context, actor account.Actor, steps []Step, outcomes []Outcome) (map[link.ID]link.Takes, error) {
	var addresses []string
	for _, step := range steps {
		for _, key := range step.Fields.GivenKeys() {
			addresses = append(addresses, link.Address(step.Link.Domain, key))
		}
	}
	rights, err := s.KeyRights.Preload(ctx, addresses)
	if err != nil {
		return nil, err
	}
	takes, check := make(map[link.ID]link.Takes, len(steps)), rights.NewCheck(actor)
	for i, step := range steps {
		if takes[step.Link.ID], err = check.Edit(ctx, step.Link, step.Fields); err != nil && !fault.Is(err, fault.Conflict) {
			return nil, err
		}
		outcomes[i] = Outcome{Refusal: err}
	}
	return takes, nil
}

// changeTogether takes the steps in one transaction, and fills in their outcomes.
func (s *Editor) changeTogether(ctx context.Context, actor account.Actor, action link.Action, steps []Step, outcomes []Outcome) (err error) {
	how := link.EditOf(actor, action)
	if how.Takes, err = s.checkKeys(ctx, actor, steps, outcomes); err != nil {
		return err
	}
	var ids []link.ID
	stepOf := make(map[link.ID]int, len(steps))
	for i, step := range steps {
		if id := step.Link.ID; outcomes[i].Refusal == nil {
			ids, stepOf[id], outcomes[i].Refusal = append(ids, id), i, ErrStale // unless Modify finds the link as it was read
		}
	}
	if len(ids) == 0 {
		return nil
	}
	_, err = s.Modify(ctx, ids, how, func(l *link.Link) (verdict link.Verdict) {
		i := stepOf[l.ID]
		if outcomes[i] = (Outcome{Refusal: ErrStale}); l.Version == steps[i].Link.Version {
			verdict, outcomes[i] = steps[i].apply(actor, l)
		}
		return verdict
	})
	return err
}
