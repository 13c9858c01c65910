package api

import (
	"context"
	"encoding/json"
	"net/http"

	"pith/internal/base/calendar"
	"pith/internal/base/fault"
	"pith/internal/link/health"
	"pith/internal/web/wire"
)

type startCheckInput struct {
	Payload[NewCheck]
}

type listChecksInput struct {
	Filter
	Paging
}

func (h *handler) checkRoutes() {
	register(h, route{
		method: http.MethodPost, path: "/checks", id: "check-links", summary: "Check the destinations of many links",
		description: "Answers once the links are queued. The check is done when the summary has no link waiting.",
		example:     `{"filter": {"tag": ["brochure"]}, "older_than": "1d"}`, status: http.StatusAccepted, unbounded: true,
	}, h.startCheck)
	register(h, route{method: http.MethodGet, path: "/checks", id: "list-checks", summary: "See what checks have found of many links"}, h.listChecks)
	register(h, route{
		method: http.MethodGet, path: "/checks/summary", id: "summarize-checks", summary: "Count links by their health",
		description: "The filter's health is ignored, since a check changes it.",
	}, h.summarizeChecks)
	register(h, route{
		method: http.MethodPost, path: "/links/{key}/check", id: "check-link", summary: "Check a link's destinations",
		description: "Answers at once. Read the result when it is no longer waiting.", status: http.StatusAccepted,
	}, h.checkLink)
	register(h, route{method: http.MethodGet, path: "/links/{key}/check", id: "get-check", summary: "See what checks have found of a link"}, h.getCheck)
}

func (h *handler) startCheck(ctx context.Context, in *startCheckInput) (*reply[CheckReceipt], error) {
	raw, err := in.read()
	if err != nil {
		return nil, err
	}
	var body struct {
		NewCheck
		Filter json.RawMessage `json:"filter"`
	}
	if err := decodeStrictly(raw, &body); err != nil {
		return nil, err
	}
	wanted := health.Request{Personal: body.Personal}
	if wanted.Filter, err = decodeFilter(body.Filter); err != nil {
		return nil, err
	}
	if body.OlderThan != "" {
		if wanted.OlderThan, err = calendar.ParseSpan(body.OlderThan); err != nil {
			return nil, fault.Bad("older_than", "must be a span of time, such as 12h or 7d")
		}
	}
	receipt, err := h.Checks.Check(ctx, actorOf(ctx), wanted)
	return &reply[CheckReceipt]{showReceipt(receipt)}, err
}

func (h *handler) listChecks(ctx context.Context, in *listChecksInput) (*reply[LinkChecks], error) {
	filter, err := in.filter()
	if err != nil {
		return nil, err
	}
	found, next, err := h.Checks.Reports(ctx, actorOf(ctx), filter, in.Cursor, in.Limit)
	return &reply[LinkChecks]{LinkChecks{wire.List(found, h.showCheck), wire.OrNull(next)}}, err
}

func (h *handler) summarizeChecks(ctx context.Context, in *Filter) (*reply[CheckSummary], error) {
	filter, err := in.filter()
	if err != nil {
		return nil, err
	}
	summary, err := h.Checks.Summarize(ctx, actorOf(ctx), filter)
	return &reply[CheckSummary]{showCheckSummary(summary)}, err
}

func (h *handler) checkLink(ctx context.Context, in *LinkPath) (*reply[LinkCheck], error) {
	if err := h.Checks.CheckOne(ctx, actorOf(ctx), in.ref()); err != nil {
		return nil, err
	}
	return h.getCheck(ctx, in)
}

func (h *handler) getCheck(ctx context.Context, in *LinkPath) (*reply[LinkCheck], error) {
	found, err := h.Checks.ReportOn(ctx, actorOf(ctx), in.ref())
	if err != nil {
		return nil, err
	}
	return &reply[LinkCheck]{h.showCheck(found)}, nil
}
