package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/apply"
	"pith/internal/transfer/source"
	"pith/internal/web/stream"
	"pith/internal/web/wire"
)

const applyPath = "/links/apply"

// Applied says what applying a file did or, in a dry run, would do.
type Applied struct {
	DryRun bool `json:"dry_run"`
	ChangeRef
	Created     int64            `json:"created"`
	Edited      int64            `json:"edited" doc:"With the deleted links that came back."`
	Deleted     int64            `json:"deleted"`
	Unchanged   int64            `json:"unchanged"`
	Differences []LinkDifference `json:"differences" nullable:"false"`
	Unlisted    []SkippedLink    `json:"unlisted" nullable:"false" doc:"The links with the set's tag that the file does not list, and that stay."`
}

// LinkDifference is what applying a file does to one link.
type LinkDifference struct {
	Action   string        `json:"action" doc:"create, edit, restore or delete."`
	Key      string        `json:"key"`
	ShortURL string        `json:"short_url"`
	URL      string        `json:"url"`
	Changes  []FieldChange `json:"changes" nullable:"false" doc:"For a new link, the fields that it sets besides key and url."`
}

type applyInput struct {
	Set    string `query:"set" required:"true" doc:"The set's name. Its links have the tag set:NAME."`
	Prune  bool   `query:"prune" doc:"Delete the set's links that the file does not list."`
	Adopt  bool   `query:"adopt" doc:"Take listed links into the set that exist outside it. Without this, such a link is an error."`
	DryRun bool   `query:"dry_run" doc:"Give the differences, and change nothing."`
	FileOptions
}

func (h *handler) applyRoutes() {
	schemas := h.huma.OpenAPI().Components.Schemas
	listed := schemas.Schema(reflect.TypeFor[ListedLink](), true, "")
	register(h, route{
		method: http.MethodPost, path: applyPath, id: "apply-links", summary: "Make a set of links equal to a file",
		description: "The body is the file itself: a list of up to 20,000 links in YAML or JSON, or a table. A field that a link leaves out is cleared. " +
			"An unknown field or a bad link gets 422, and nothing changes.",
		json: reflect.TypeFor[Applied](), unbounded: true,
	}, func(_ context.Context, in *applyInput) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			r, w := humago.Unwrap(ctx)
			applied, err := h.applyFile(w, r, in, listed)
			if err != nil {
				h.fileProblem(r.Context(), err).write(w)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_ = newEncoder(stream.NewWriter(w, r)).Encode(applied) // fails only if the client has gone
		}}, nil
	})
	h.huma.OpenAPI().Paths[Prefix+applyPath].Post.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
		"application/json": {
			Schema:  &huma.Schema{Type: huma.TypeObject, Required: []string{"links"}, Properties: map[string]*huma.Schema{"links": {Type: huma.TypeArray, Items: listed}}},
			Example: json.RawMessage(`{"links":[{"key":"careers","url":"https://example.com/jobs"}]}`),
		},
	}}
}

func (h *handler) applyFile(w http.ResponseWriter, r *http.Request, in *applyInput, listed *huma.Schema) (*Applied, error) {
	ctx := r.Context()
	turn, err := h.Imports.Begin(actorOf(ctx)) // it bounds how many files are in memory
	if err != nil {
		return nil, err
	}
	defer turn.End()
	file, err := h.importBody(w, r)
	if err != nil {
		return nil, err
	}
	request, converter := apply.Request{Set: in.Set, Prune: in.Prune, Adopt: in.Adopt, DryRun: in.DryRun}, jsonConverter{h.huma.OpenAPI().Components.Schemas}
	err = source.EachItem(ctx, file, in.reading(), []string{"key", "url"}, func(item source.Item) error {
		if request.Entries = append(request.Entries, converter.entry(item, listed)); len(request.Entries) > apply.MaxLinks {
			return fault.Bad("", "the file has more than the limit of %d links; split it into several sets", apply.MaxLinks)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	result, err := h.Links.Apply(ctx, actorOf(ctx), request)
	if err != nil {
		return nil, err
	}
	return h.showApplied(result, in)
}

func (h *handler) showApplied(r *apply.Result, in *applyInput) (_ *Applied, err error) {
	shown := &Applied{
		DryRun: in.DryRun, ChangeRef: ChangeRef{string(r.ChangeID)}, Unchanged: r.Unchanged,
		Differences: make([]LinkDifference, len(r.Differences)), Unlisted: wire.List(r.Unlisted, h.showSkipped),
	}
	for i, d := range r.Differences {
		l, before, changes := cmp.Or(d.After, d.Before), d.Before, []FieldChange{}
		switch {
		case d.After == nil:
			shown.Deleted++
		case before == nil:
			shown.Created++
			before = &link.Snapshot{Key: l.Key, Owner: l.Owner, Settings: link.Settings{URL: l.URL, RedirectStatus: link.DefaultStatus}}
			if slices.Equal(l.Tags, []string{apply.TagPrefix + in.Set}) {
				before.Tags = l.Tags
			}
		default:
			shown.Edited++
		}
		if d.After != nil {
			if changes, err = difference(before, d.After); err != nil {
				return nil, err
			}
		}
		shown.Differences[i] = LinkDifference{string(d.Action), l.Key, h.shortURL(d.Domain, l.Key), l.URL, changes}
	}
	return shown, nil
}
