package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"pith/internal/account"
	"pith/internal/analytics/sharing"
	"pith/internal/base/calendar"
	"pith/internal/link"
	"pith/internal/web/wire"
)

// SharedReport is a report that anyone with its URL can read.
type SharedReport struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	User       string     `json:"user" doc:"Who made it. It shows only what that user may see now."`
	LinkID     *string    `json:"link_id" doc:"The one link that it shows, or null if it goes by filter."`
	Filter     Filter     `json:"filter"`
	CreatedAt  time.Time  `json:"created_at"`
	ExpiresAt  *time.Time `json:"expires_at"`
	LastUsedAt *time.Time `json:"last_used_at" doc:"Up to a minute behind."`
	URL        string     `json:"url,omitempty" doc:"The secret address, given once, on creation."`
}

// SharedReports lists shares, oldest first.
type SharedReports struct {
	Shares []SharedReport `json:"shares" nullable:"false"`
}

// NewSharedReport is a request to share a report.
type NewSharedReport struct {
	Name      string `json:"name,omitempty" doc:"The page's heading, in up to 64 characters."`
	Filter    Filter `json:"filter,omitzero" doc:"It is applied at each reading, so later links count too. So do deleted ones, unless it names a state."`
	All       bool   `json:"all,omitempty" doc:"Must be true for an empty filter to mean every link."`
	LinkID    string `json:"link_id,omitempty" doc:"One link, in place of a filter."`
	ExpiresAt string `json:"expires_at,omitempty" format:"date-time" doc:"A share also ends with the token that made it."`
}

type addShareInput struct {
	Payload[NewSharedReport]
}

type sharePath struct {
	ID string `path:"id"`
}

func (h *handler) shareRoutes() {
	register(h, route{method: http.MethodGet, path: "/shares", id: "list-shares", summary: "List shared reports"},
		func(ctx context.Context, _ *struct{}) (*reply[SharedReports], error) {
			shares, err := h.Shares.List(ctx, actorOf(ctx))
			return &reply[SharedReports]{SharedReports{wire.List(shares, h.showSharedReport)}}, err
		})
	register(h, route{
		method: http.MethodPost, path: "/shares", id: "add-share", summary: "Share a report", status: http.StatusCreated,
		description: "Anyone with the URL can read the report. It shows no destinations and no raw visits.",
		example:     `{"name": "Spring sale", "filter": {"tag": ["sale"]}}`,
	}, h.addShare)
	register(h, route{method: http.MethodDelete, path: "/shares/{id}", id: "end-share", summary: "End a share", description: "It holds on every node within a second."},
		func(ctx context.Context, in *sharePath) (*struct{}, error) {
			return nil, h.Accounts.EndShare(ctx, actorOf(ctx), in.ID)
		})
}

func (h *handler) addShare(ctx context.Context, in *addShareInput) (*reply[SharedReport], error) {
	raw, err := in.read()
	if err != nil {
		return nil, err
	}
	var body struct {
		NewSharedReport
		Filter json.RawMessage `json:"filter"`
	}
	if err := decodeStrictly(raw, &body); err != nil {
		return nil, err
	}
	wanted := sharing.Request{Name: body.Name, All: body.All}
	if body.LinkID != "" {
		wanted.Link = &link.Ref{Name: link.IDPrefix + body.LinkID}
	}
	if wanted.Filter, err = decodeFilter(body.Filter); err != nil {
		return nil, err
	}
	if wanted.ExpiresAt, err = calendar.ParseTime("expires_at", body.ExpiresAt); err != nil {
		return nil, err
	}
	made, err := h.Shares.Add(ctx, actorOf(ctx), wanted)
	if err != nil {
		return nil, err
	}
	shown := h.showSharedReport(made)
	shown.URL = h.Home.String() + account.SharePath + made.Secret
	return &reply[SharedReport]{shown}, nil
}

func (h *handler) showSharedReport(s sharing.Share) SharedReport {
	shown := SharedReport{
		ID: s.ID, Name: s.Name, User: s.User, Filter: h.showFilter(s.Filter),
		CreatedAt: s.CreatedAt, ExpiresAt: wire.OrNull(s.ExpiresAt), LastUsedAt: wire.OrNull(s.UsedAt),
	}
	if s.Link != 0 {
		shown.LinkID = new(s.Link.String())
	}
	return shown
}
