package api

import (
	"context"
	"encoding/json"
	"net/http"

	"pith/internal/analytics/reports"
)

// Erasure asks to erase the visits of every link that a filter matches.
type Erasure struct {
	Filter Filter `json:"filter,omitzero" doc:"Deleted links match too, unless it names a state."`
	All    bool   `json:"all,omitempty" doc:"Must be true for an empty filter to mean every link."`
	DryRun bool   `json:"dry_run,omitempty" doc:"Count the links and their visits, and erase nothing."`
}

// Erased counts what an erasure of visits did, or would do.
type Erased struct {
	Matched int64 `json:"matched" doc:"The links, with visits or without."`
	Skipped int64 `json:"skipped" doc:"Those of them that keep their visits, since only a link's owner or an admin may erase them."`
	Visits  int64 `json:"visits" doc:"The clicks of people and of bots, imported totals included."`
	DryRun  bool  `json:"dry_run"`
}

type eraseLinkInput struct {
	LinkPath
	DryRun bool `query:"dry_run" doc:"Count the visits, and erase nothing."`
}

type eraseInput struct {
	Payload[Erasure]
}

func (h *handler) eraseRoutes() {
	r := route{
		description: "The links go on working, with counts of zero. This cannot be undone. If it is cut off, send it again to finish.",
		unbounded:   true,
	}
	r.method, r.path, r.id, r.summary = http.MethodDelete, "/links/{key}/visits", "erase-link-visits", "Erase a link's visits"
	register(h, r, func(ctx context.Context, in *eraseLinkInput) (*reply[Erased], error) {
		visits, err := h.Reports.EraseVisits(ctx, h.Links, actorOf(ctx), in.ref(), in.DryRun)
		return &reply[Erased]{Erased{Matched: 1, Visits: visits, DryRun: in.DryRun}}, err
	})
	r.method, r.path, r.id, r.summary = http.MethodPost, "/visits/erase", "erase-visits", "Erase the visits of many links"
	r.example = `{"filter": {"url": "https://shop.example/s?c=ann@example.com"}, "dry_run": true}`
	register(h, r, h.eraseVisits)
}

func (h *handler) eraseVisits(ctx context.Context, in *eraseInput) (*reply[Erased], error) {
	raw, err := in.read()
	if err != nil {
		return nil, err
	}
	var body struct {
		Erasure
		Filter json.RawMessage `json:"filter"`
	}
	if err := decodeStrictly(raw, &body); err != nil {
		return nil, err
	}
	wanted := reports.Erasure{All: body.All, DryRun: body.DryRun}
	if wanted.Filter, err = decodeFilter(body.Filter); err != nil {
		return nil, err
	}
	done, err := h.Reports.EraseVisitsOf(ctx, h.Links, actorOf(ctx), wanted)
	return &reply[Erased]{Erased{done.Matched, done.Skipped, done.Visits, body.DryRun}}, err
}
