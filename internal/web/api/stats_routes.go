package api

import (
	"context"
	"net/http"

	"pith/internal/analytics/click"
	"pith/internal/analytics/reports"
	"pith/internal/base/limit"
	"pith/internal/link"
)

// ReportOptions holds a report's period, interval and list length.
type ReportOptions struct {
	Span
	Interval string `query:"interval" doc:"hour, day, week or month. The default is day, or month for more than a year."`
	Limit    int    `query:"limit" default:"100" doc:"The most values in a list, up to 1,000. The rest are added up as (other)."`
}

type linkStatsInput struct {
	LinkPath
	ReportOptions
}

type statsInput struct {
	Group
	ReportOptions
}

func (h *handler) statsRoutes() {
	r := route{method: http.MethodGet, filtered: true}
	r.path, r.id, r.summary, r.description = "/links/{key}/stats", "link-stats", "Report on a link", "By default, on its whole life."
	register(h, r, func(ctx context.Context, in *linkStatsInput) (*reply[Stats], error) {
		return h.stats(ctx, in.LinkPath, in.ReportOptions)
	})
	r.path, r.id, r.summary, r.description = "/stats", "stats", "Report on many links", "By default, on the last 30 days."
	register(h, r, func(ctx context.Context, in *statsInput) (*reply[Stats], error) {
		return h.stats(ctx, in.Group, in.ReportOptions)
	})
	h.breakdownRoutes()
}

func (h *handler) stats(ctx context.Context, who scoper, options ReportOptions) (*reply[Stats], error) {
	q, err := options.read(ctx, h.Links, who)
	if err == nil {
		err = link.CheckPage(options.Limit)
	}
	if err != nil {
		return nil, err
	}
	q.Interval, q.Limit = reports.Interval(options.Interval), options.Limit
	r, err := h.Reports.Report(ctx, q)
	if err != nil {
		return nil, err
	}
	stats, size := h.showStats(q, r), 0
	for d := range click.DimensionCount {
		size += sizeOf(*stats.List(d))
	}
	return &reply[Stats]{stats}, limit.ReserveAnswer(ctx, actorOf(ctx).Owner, size)
}

// sizeOf returns about how many bytes a list takes in an answer.
func sizeOf(shares []Share) (size int) {
	for _, s := range shares {
		size += len(s.Value) + len(`{"value":"","clicks":1},`) + len(s.Revenue)*len(`{"currency":"EUR","amount":1,"decimals":2,"conversions":1},`)
	}
	return size
}
