package api

import (
	"context"
	"encoding/json"
	"net/http"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/bulk"
)

// Bulk is a change to every link that a filter matches.
type Bulk struct {
	Filter  Filter  `json:"filter,omitzero"`
	All     bool    `json:"all,omitempty" doc:"Must be true for an empty filter to mean every link."`
	Action  string  `json:"action" doc:"edit, delete or purge. A purge erases the destination, the visits and the history, of deleted links too, and leaves only the key's tombstone."`
	Changes Changes `json:"changes,omitzero" doc:"What an edit sets."`
	DryRun  bool    `json:"dry_run,omitempty" doc:"Count the links, and change nothing."`
}

// BulkResult counts what a Bulk did.
type BulkResult struct {
	Matched        int64  `json:"matched"`
	Changed        int64  `json:"changed"`
	Skipped        int64  `json:"skipped" doc:"Links left alone because the change would have broken a limit, such as that on tags, or is for their owner or an admin to make, such as enabling a link that was taken down."`
	SkippedBecause string `json:"skipped_because,omitempty" doc:"The first few reasons why links were skipped."`
	TakenDown      int64  `json:"taken_down,omitempty" doc:"Links of other owners that an admin's change takes down, in a dry run too."`
	DryRun         bool   `json:"dry_run"`
	Stops          bool   `json:"stops,omitempty" doc:"In a dry run: the change erases the links, or turns their visitors away at once or later."`
	Repoints       bool   `json:"repoints,omitempty" doc:"In a dry run: the change replaces the links' url, fallback_url, rules or variants."`
}

type bulkInput struct {
	Payload[Bulk]
}

func (h *handler) bulkRoutes() {
	register(h, route{
		method: http.MethodPost, path: "/links/bulk", id: "change-links", summary: "Edit, delete or purge by filter",
		description: "Works through the links in small transactions, and answers when it is done. If it is cut off, send it again to finish.",
		example:     `{"filter": {"tag": ["sale"]}, "action": "delete", "dry_run": true}`,
		unbounded:   true,
	}, h.changeLinks)
}

func (h *handler) changeLinks(ctx context.Context, in *bulkInput) (*reply[BulkResult], error) {
	raw, err := in.read()
	if err != nil {
		return nil, err
	}
	var body struct {
		Bulk
		Filter json.RawMessage `json:"filter"`
	}
	if err := decodeStrictly(raw, &body); err != nil {
		return nil, err
	}
	change := bulk.Request{All: body.All, Action: link.Action(body.Action), DryRun: body.DryRun}
	if change.Filter, err = decodeFilter(body.Filter); err != nil {
		return nil, fault.Within("filter", err)
	}
	if change.Changes, err = body.Changes.fields(); err != nil {
		return nil, fault.Within("changes", err)
	}
	r, err := h.Links.Bulk(ctx, actorOf(ctx), change)
	return &reply[BulkResult]{BulkResult{
		Matched: r.Matched, Changed: r.Changed, Skipped: r.Skipped, SkippedBecause: r.SkippedBecause, TakenDown: r.TakenDown,
		DryRun: change.DryRun, Stops: r.Stops, Repoints: r.Repoints,
	}}, err
}
