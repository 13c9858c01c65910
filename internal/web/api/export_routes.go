package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pith/internal/link"
	"pith/internal/transfer/archive"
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
		media: []string{linesType, csvType, "text/plain"}, unbounded: true,
	}, func(ctx context.Context, in *exportInput) (*huma.StreamResponse, error) {
		f, err := in.filter()
		if err == nil {
			_, err = h.Links.FilterFor(ctx, actorOf(ctx), f)
		}
		switch {
		case err != nil:
			return nil, err
		case in.Format == "csv":
			return h.linksCSV(f), nil
		case in.Format == "nginx":
			return h.download("pith-links.conf", "text/plain", f, h.Archives.Nginx), nil
		}
		return h.download("pith-export.jsonl", linesType, f, h.Archives.Export), nil
	})
}

func whoOf(ctx context.Context) archive.Who { return archive.Who(ctx.Value(identifyKey{}).(Identify)) }

// download answers with a file, or with a Problem if that fails before its first byte.
func (h *handler) download(name, mediaType string, f link.Filter, write func(context.Context, archive.Who, link.Filter, io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(hc huma.Context) {
		_, w := humago.Unwrap(hc)
		h.stream(mediaType, func(ctx context.Context, out *streamWriter) error {
			file := &attachment{streamWriter: out, name: name}
			err := write(ctx, whoOf(ctx), f, file)
			if err != nil && !file.begun {
				h.problem(ctx, err).write(w)
				return nil
			}
			return err
		}).Body(hc)
	}}
}

type attachment struct {
	*streamWriter
	name  string
	begun bool
}

func (a *attachment) Write(p []byte) (int, error) {
	if !a.begun {
		a.begun = true
		a.attach(a.name)
	}
	return a.streamWriter.Write(p)
}
