package bulk

import (
	"context"
	"errors"
	"iter"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/edit"
)

// maxTries is how often a chunk's links are matched again after other requests have edited them.
const maxTries = 20

func (j *job) run(ctx context.Context) error {
	for links, err := range j.chunks(ctx, j.Filter) {
		if err == nil {
			err = j.changeChunk(ctx, links)
		}
		if err == nil && j.Action == link.PurgeAction {
			err = j.Store.SweepVisits(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// chunks yields the links that match and that the job chooses, newest first. It stops after an error.
func (j *job) chunks(ctx context.Context, f link.Filter) iter.Seq2[[]*link.Link, error] {
	return func(yield func([]*link.Link, error) bool) {
		for q := (link.Query{Filter: f, Sort: link.NewestFirst(), Limit: edit.ChunkSize}); ; {
			q.Now = j.Now()
			links, err := j.Store.List(ctx, q)
			if err == nil && len(links) == 0 {
				return
			}
			if err == nil {
				q.After = q.Sort.PositionOf(links[len(links)-1])
			}
			if err == nil && j.choose != nil {
				links, err = j.choose(ctx, links)
			}
			if !yield(links, err) || err != nil {
				return
			}
		}
	}
}

// changeChunk changes the links. A link that was edited after it was listed is matched
// against the filter again, and then retried.
func (j *job) changeChunk(ctx context.Context, links []*link.Link) error {
	for tries := 0; len(links) > 0; tries++ {
		if tries == maxTries {
			return fault.New(fault.Unavailable, "", "other requests keep editing the same links")
		}
		edited, err := j.changeListed(ctx, links)
		if err != nil || len(edited) == 0 {
			return err
		}
		again := j.Filter
		again.IDs, links = edited, nil
		for chunk, err := range j.chunks(ctx, again) {
			if err != nil {
				return err
			}
			links = append(links, chunk...)
		}
	}
	return nil
}

// changeListed changes the links that are still as they were listed, and returns the others.
func (j *job) changeListed(ctx context.Context, links []*link.Link) (edited []link.ID, err error) {
	steps := make([]edit.Step, len(links))
	for i, l := range links {
		steps[i] = j.step(l)
	}
	outcomes, err := j.editor.ChangeAll(ctx, j.actor, j.Action, steps)
	for i, o := range outcomes {
		if errors.Is(o.Refusal, edit.ErrStale) {
			edited = append(edited, links[i].ID)
			continue
		}
		j.result.Matched++
		if o.Refusal != nil {
			j.result.Skip(links[i], o.Refusal)
		}
		if o.Changed {
			j.result.Changed++
		}
		if o.TakenDown {
			j.result.TakenDown++
		}
	}
	return edited, err
}
