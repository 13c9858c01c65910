package clickstore

import (
	"context"
	"slices"

	"pith/internal/analytics/click"
	"pith/internal/analytics/reports"
	"pith/internal/analytics/running"
	"pith/internal/link"
)

// runningScope returns the scope of the running sums that can answer a request, if any can.
func runningScope(r *reports.Request) (_ running.Scope, ok bool) {
	switch {
	case !r.Filter.Empty() || r.EveryValue || r.LongLists || r.OnlyLeftOut:
		return running.Scope{}, false
	case r.ByLink:
		return running.Scope{ByLink: true}, true
	case r.Link != nil:
		return running.Scope{Link: r.Link.ID}, true
	case r.WholeDomains() && r.Links.Domain != nil:
		return running.Scope{OneDomain: true, Domain: *r.Links.Domain}, true
	}
	return running.Scope{}, r.WholeDomains()
}

// addOpenDays adds the period's last open days from their running sums. After an import there may be many more,
// which are read from their blocks until they have been summed.
func (a *aggregation) addOpenDays(ctx context.Context, entry *running.Entry, limits running.Limits) (err error) {
	left := running.MaxDays
	for _, d := range slices.Backward(a.days) {
		sums := entry.Take(d.ID)
		if d.state != open || left == 0 {
			continue
		}
		left--
		if sums, err = a.catchUp(ctx, sums, entry.Scope, d, limits); err != nil {
			return err
		}
		if entry.Put(sums); !sums.TooVaried() {
			if err := a.addRunning(a.byID[d.ID], sums); err != nil {
				return err
			}
		}
	}
	return nil
}

// catchUp returns a day's sums as of the snapshot. It goes on from sums, unless they are nil or no longer valid.
func (a *aggregation) catchUp(ctx context.Context, sums *running.Sums, scope running.Scope, d day, limits running.Limits) (_ *running.Sums, err error) {
	blocks, valid := blocksOf(ctx, a.Session, d), sums != nil && d.follows(sums.Version)
	if valid {
		valid, err = sums.StillValid(blocks)
	}
	if err == nil && !valid {
		sums, err = loadRunning(ctx, a.Session, scope, d, limits)
	}
	if err == nil {
		err = advanceRunning(ctx, a.Session, sums, d, true)
	}
	if err != nil {
		return nil, err
	}
	return sums, sums.NoteLast(blocks)
}

func (a *aggregation) addRunning(d *dayWork, sums *running.Sums) error {
	if a.ByLink {
		if a.selection.Links == nil && len(a.into.Links) == 0 { // growing the map would take longer than filling it
			a.into.Links = make(map[link.ID][]click.Totals, sums.Links())
		}
		d.done = sums.EachLink(a.selection.Links, a.Edges, a.add)
		return nil
	}
	d.done = true
	r := stored(sums.Rollup(), cached, d.ID)
	for span := range a.into.Spans {
		if err := a.addRollup(r, span, span == len(a.into.Spans)-1); err != nil {
			return err
		}
	}
	return nil
}
