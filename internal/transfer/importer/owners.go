package importer

import (
	"context"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/transfer/source"
)

// maxNames bounds the owners and teams whose checks a run caches.
const maxNames = 10_000

// assignment is a row's owner or team.
type assignment struct{ field, name string }

// assignOwner sets the row's owner and team. A name that is unknown, or that the actor may not
// assign, is dropped with a warning, so that the link is still imported.
func (r *run) assignOwner(ctx context.Context, rec *source.Record) (warnings []*fault.Phrase, err error) {
	if rec.Owner != "" && r.Owner == "" {
		refusal, err := r.refusalOf(ctx, assignment{"owner", rec.Owner}, link.Fields{Owner: &rec.Owner})
		switch {
		case err != nil:
			return nil, err
		case refusal == nil:
			rec.Fields.Owner = &rec.Owner
		default:
			warnings = append(warnings, fault.Phrasef("%s, so a new link goes to %s", refusal, r.actor.Owner))
		}
	}
	if rec.Team != "" && r.Team == "" {
		refusal, err := r.refusalOf(ctx, assignment{"team", rec.Team}, link.Fields{Team: &rec.Team})
		switch {
		case err != nil:
			return nil, err
		case refusal == nil:
			rec.Fields.Team = &rec.Team
		default:
			warnings = append(warnings, fault.Phrasef("team: %.70q is unknown here, or is not one of yours, so the link is not shared with it", rec.Team))
		}
	}
	return warnings, nil
}

// refusalOf returns why link validation rejects an assignment, or nil.
func (r *run) refusalOf(ctx context.Context, a assignment, f link.Fields) (*fault.Phrase, error) {
	refusal, known := r.refusals[a]
	if known {
		return refusal, nil
	}
	if err := r.Links.CheckFields(ctx, r.actor, f); fault.IsFailure(err) {
		return nil, err
	} else if err != nil {
		refusal = fault.PhraseOf(err)
	}
	if len(r.refusals) < maxNames && len(a.name) <= link.MaxExternalID {
		r.refusals[a] = refusal
	}
	return refusal, nil
}
