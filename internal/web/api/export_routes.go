package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"pith/internal/transfer/export"
)

const exportPath = "/export"

type exportInput struct {
	Filter
	Format string `query:"format" enum:"jsonl,csv,nginx" default:"jsonl"`
}

func (h *handler) exportRoutes() {
	register(h, route{
		method: http.MethodGet, path: exportPath, id: "export", summary: "Export links, or the whole instance",
		description: "Has the links that match the filter and that the caller may read. jsonl adds their history and clicks and, for an admin " +
			"with no filter, everything else; csv is for spreadsheets; nginx is a map of the plain links. If it fails, the connection is broken off.",
		media: []string{export.JSONLines, export.CSV, export.Text}, unbounded: true,
	}, func(ctx context.Context, in *exportInput) (*huma.StreamResponse, error) {
		f, err := in.filter()
		if err != nil {
			return nil, err
		}
		file, err := h.Exports.LinksFile(ctx, identifyOf(ctx), f, in.Format)
		return h.download(file), err
	})
}
