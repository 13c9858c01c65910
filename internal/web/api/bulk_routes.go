package api

import (
	"context"
	"encoding/json"
	"net/http"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/bulk"
	"pith/internal/web/wire"
)

// Bulk is a change to every link that a filter matches.
type Bulk struct {
	Filter  Filter  `json:"filter,omitzero"`
	All     bool    `json:"all,omitempty" doc:"Must be true for an empty filter to mean every link."`
	Action  string  `json:"action" doc:"edit, replace, delete, restore or purge. A restore brings deleted links back as they were. A purge erases the destination, the visits and the history, of deleted links too, and leaves only the key's tombstone."`
	Changes Changes `json:"changes,omitzero" doc:"What an edit sets."`
	Find    string  `json:"find,omitempty" doc:"For replace: plain text in any of a link's destinations, up to 4,096 characters. Case matters."`
	Replace *string `json:"replace,omitempty" doc:"For replace: the text to put in its place, which may be empty."`
	DryRun  bool    `json:"dry_run,omitempty" doc:"Count the links, and change nothing."`
}

// BulkResult counts what a Bulk did.
type BulkResult struct {
	ChangeRef
	Matched        int64         `json:"matched" doc:"For replace, only the links that have the text."`
	Changed        int64         `json:"changed"`
	Skipped        int64         `json:"skipped" doc:"Links left alone because the change would have broken a limit, such as that on tags, or is for their owner or an admin to make, such as enabling a link that was taken down."`
	SkippedBecause string        `json:"skipped_because,omitempty" doc:"The first few reasons why links were skipped."`
	SkippedLinks   []SkippedLink `json:"skipped_links,omitempty" doc:"The first 1,000."`
	TakenDown      int64         `json:"taken_down,omitempty" doc:"Links of other owners that an admin's change takes down, in a dry run too."`
	DryRun         bool          `json:"dry_run"`
	Stops          bool          `json:"stops,omitempty" doc:"In a dry run: the change erases the links, or turns their visitors away at once or later."`
	Repoints       bool          `json:"repoints,omitempty" doc:"In a dry run: the change replaces the links' url, fallback_url, rules or variants."`
	Preview        []Replacement `json:"preview,omitempty" doc:"In a dry run of replace: the destinations that would change, up to 1,000 or 1 MiB."`
}

// LinkName tells one link from the others in an answer about many.
type LinkName struct {
	ID       string `json:"id"`
	Key      string `json:"key,omitempty" doc:"Absent, like short_url, if the link has been purged or the caller may not read it."`
	ShortURL string `json:"short_url,omitempty"`
}

// SkippedLink is a link that a change of many left alone.
type SkippedLink struct {
	LinkName
	Reason string `json:"reason"`
}

// Replacement is one destination of a link, before and after.
type Replacement struct {
	LinkName
	Field  string `json:"field" doc:"url, fallback_url, waiting_url, rules or variants."`
	Before string `json:"before"`
	After  string `json:"after"`
}

type bulkInput struct {
	Payload[Bulk]
}

func (h *handler) bulkRoutes() {
	register(h, route{
		method: http.MethodPost, path: "/links/bulk", id: "change-links", summary: "Edit, replace in, delete, restore or purge by filter",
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
	change := bulk.Request{All: body.All, Action: link.Action(body.Action), Find: body.Find, Replace: body.Replace, DryRun: body.DryRun}
	if change.Filter, err = decodeFilter(body.Filter); err != nil {
		return nil, err
	}
	if change.Changes, err = body.Changes.fields(); err != nil {
		return nil, fault.Within("changes", err)
	}
	r, err := h.Links.Bulk(ctx, actorOf(ctx), change)
	return &reply[BulkResult]{h.showBulk(r)}, err
}

func (h *handler) showBulk(r bulk.Result) BulkResult {
	return BulkResult{
		ChangeRef: ChangeRef{string(r.ChangeID)}, Matched: r.Matched, Changed: r.Changed, TakenDown: r.TakenDown,
		Skipped: r.Skipped, SkippedBecause: r.SkippedBecause.String(), SkippedLinks: wire.List(r.SkippedLinks, h.showSkipped),
		DryRun: r.DryRun, Stops: r.Stops, Repoints: r.Repoints,
		Preview: wire.List(r.Preview, func(p bulk.Replacement) Replacement {
			return Replacement{h.showName(p.Name), p.Field, p.Before, p.After}
		}),
	}
}

func (h *handler) showName(l link.Name) LinkName {
	if l.Key == "" {
		return LinkName{ID: l.ID.String()}
	}
	return LinkName{l.ID.String(), l.Key, h.shortURL(l.Domain, l.Key)}
}

func (h *handler) showSkipped(l link.SkippedLink) SkippedLink {
	return SkippedLink{h.showName(l.Name), l.Reason.Text}
}
