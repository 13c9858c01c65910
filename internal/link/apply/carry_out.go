package apply

import (
	"context"
	"slices"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/create"
	"pith/internal/link/edit"
)

// result describes the plan, and counts the links that it creates.
func (p *plan) result() (r *Result, added int64) {
	r = new(Result)
	for _, it := range p.valid() {
		if !it.changes {
			r.Unchanged++
			continue
		}
		d := Difference{Action: link.CreateAction, Domain: it.domain, After: it.after.Snapshot()}
		if it.link == nil {
			added++
		} else if d.Action, d.Before = link.EditAction, it.link.Snapshot(); d.Before.Deleted {
			d.Action = link.RestoreAction
		}
		r.Differences = append(r.Differences, d)
	}
	for _, l := range p.members {
		switch {
		case p.pruned[l.ID]:
			r.Differences = append(r.Differences, Difference{Action: link.DeleteAction, Domain: l.Domain, Before: l.Snapshot()})
		case p.listed[l.ID] != nil:
		case p.Prune:
			r.Unlisted = append(r.Unlisted, link.SkippedLink{Name: l.Name(), Reason: fault.Phrasef("it belongs to %s, who owns no link of the file", l.Owner)})
		default:
			r.Unlisted = append(r.Unlisted, link.SkippedLink{Name: l.Name(), Reason: fault.Phrasef("it is not in the file; --prune deletes it")})
		}
	}
	return r, added
}

// run carries a plan out.
type run struct {
	*plan
	change  *link.Change
	changed int64
}

// carryOut first frees the keys that move between links, and prunes last, so that a failure half-way leaves as few
// keys as possible without a link.
func (p *plan) carryOut(ctx context.Context) (link.ChangeID, error) {
	r := &run{plan: p, change: link.NewChange(p.actor, link.ApplyAction, p.Now())}
	for _, stage := range []func(context.Context) error{
		func(ctx context.Context) error { return r.prune(ctx, true) }, r.release, r.edit, r.create,
		func(ctx context.Context) error { return r.prune(ctx, false) },
	} {
		if err := stage(ctx); err != nil {
			return "", link.Interrupted(err, r.changed, r.change.ID)
		}
	}
	return p.Editor.EndChange(ctx, r.change)
}

// take makes the steps, and returns the first refusal as an error.
func (r *run) take(ctx context.Context, action link.Action, steps []edit.Step) error {
	outcomes, err := r.Editor.In(r.change).ChangeAll(ctx, r.actor, action, steps)
	for i, o := range outcomes {
		if o.Refusal == nil {
			r.changed++
		} else if err == nil {
			err = withKeyNamed(steps[i].Link.Key, o.Refusal)
		}
	}
	return err
}

func withKeyNamed(key string, err error) error {
	f := fault.From(err)
	return f.In("").Saying(fault.Phrasef("%q: %s", key, f.Phrase()))
}

// prune deletes either the pruned links that give up a key, or the others.
func (r *run) prune(ctx context.Context, releasing bool) error {
	var steps []edit.Step
	for _, l := range r.members {
		if r.pruned[l.ID] && (len(r.released[l.ID]) > 0) == releasing {
			steps = append(steps, edit.Step{Link: l, Change: func(l *link.Link) (link.Verdict, error) { return l.Delete(r.Now()), nil }})
		}
	}
	return r.take(ctx, link.DeleteAction, steps)
}

// release edits the listed links that give up a key. One that also waits for a key only loses its aliases for now.
func (r *run) release(ctx context.Context) error {
	var steps []edit.Step
	for _, it := range r.items {
		switch {
		case it.link == nil || len(r.released[it.link.ID]) == 0:
		case len(it.taken) == 0:
			steps, it.changes = append(steps, r.stepOf(it)), false
		default:
			f := link.Fields{RemoveAliases: r.released[it.link.ID]}
			steps = append(steps, edit.Step{Link: it.link, Change: func(l *link.Link) (link.Verdict, error) { return l.Edit(f, r.Now()) }})
			it.link = it.link.Clone()
			it.link.Aliases = link.Amend(it.link.Aliases, nil, f.RemoveAliases)
			it.link.Version++
		}
	}
	return r.take(ctx, link.EditAction, steps)
}

func (r *run) edit(ctx context.Context) error {
	var edits, restores []edit.Step
	for _, it := range r.items {
		switch {
		case it.link == nil || !it.changes:
		case it.link.Deleted():
			restores = append(restores, r.stepOf(it))
		default:
			edits = append(edits, r.stepOf(it))
		}
	}
	if err := r.take(ctx, link.EditAction, edits); err != nil {
		return err
	}
	return r.take(ctx, link.RestoreAction, restores)
}

func (r *run) create(ctx context.Context) error {
	for items := range slices.Chunk(r.creations(), link.MaxBatch) {
		results, err := r.Creator.In(r.change).Create(ctx, r.actor, r.requestsOf(items), create.Idempotency{})
		for i, made := range results {
			if made.Err == nil {
				r.changed++
			} else if err == nil {
				err = withKeyNamed(items[i].Key, made.Err)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
