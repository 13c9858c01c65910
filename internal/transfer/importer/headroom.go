package importer

import (
	"context"
	"fmt"

	"pith/internal/base/fault"
)

// checkHeadroom refuses a file that the rate limit would stop part of the way, unless Partial accepts that.
// Only a dry run can tell how many of the file's links are new.
func (r *run) checkHeadroom(ctx context.Context) error {
	headroom := r.Links.Headroom(ctx, r.actor)
	if r.Partial {
		r.headroom = &headroom
		return nil
	}
	if r.mostLinks <= headroom.Left {
		return nil
	}
	trial := r.newRun(r.actor, r.file, r.Options, Watcher{}.paced())
	trial.DryRun, trial.counting = true, true
	if _, err := trial.importFile(ctx); err != nil || trial.summary.Added <= headroom.Left {
		return err
	}
	return &fault.Error{Code: fault.Limited, Field: "partial", Wait: headroom.Rate.TimeFor(trial.summary.Added - headroom.Left), Message: fmt.Sprintf(
		"the file has %d new links, but the rate limit of %d in %v leaves you %d, so nothing was imported; "+
			"ask an admin to import the file, or pass --partial to import as many as fit and run the import again later for the rest",
		trial.summary.Added, headroom.Rate.Count, headroom.Rate.Window, headroom.Left)}
}
