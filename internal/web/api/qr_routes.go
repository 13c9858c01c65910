package api

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pith/internal/link/qrstyle"
	"pith/internal/transfer/export"
	"pith/internal/web/qr/qrfile"
	"pith/internal/web/stream"
	"pith/internal/web/wire"
)

// qrPath is the route of many codes, and ends the route of one.
const qrPath = "/qr"

// QROptions are the query parameters that say how codes are drawn. The style's default to the saved one of each link's domain.
type QROptions struct {
	Color           string `query:"color" doc:"The squares' colour in hexadecimal, such as 1a237e. The default for this and the next three is the domain's style."`
	Background      string `query:"background" doc:"Likewise. It must be at least 50% brighter than color, and as light as aaaaaa."`
	ErrorCorrection string `query:"error_correction" doc:"The lowest level: L, M, Q or H. A code with a logo always gets H."`
	Logo            string `query:"logo" enum:"none" doc:"Leave out the domain's logo. To use another, POST it."`
	Size            int    `query:"size" default:"512" doc:"In pixels, from 64 to 4,096. A PNG is rounded down, so that its squares are all of one size."`
	Width           int    `query:"width" default:"50" doc:"In a PDF, each code's side in millimetres, from 20 to 180."`
	Paper           string `query:"paper" enum:"a4,letter" default:"a4"`
	Caption         string `query:"caption" enum:"both,title,url,key,none" default:"both" doc:"In a PDF, the text under each code; both is the title and the short URL."`
}

// Query returns the options as query parameters, some of which may be empty.
func (o QROptions) Query() url.Values {
	return url.Values{
		"color": {o.Color}, "background": {o.Background}, "error_correction": {o.ErrorCorrection}, "logo": {o.Logo},
		"size": {strconv.Itoa(o.Size)}, "width": {strconv.Itoa(o.Width)}, "paper": {o.Paper}, "caption": {o.Caption},
	}
}

func (o QROptions) options(format string) qrfile.Options {
	options := qrfile.Defaults(format)
	options.Size, options.Width, options.Paper, options.Caption = o.Size, o.Width, o.Paper, o.Caption
	options.Style = qrstyle.Changes{Color: wire.OrNull(o.Color), Background: wire.OrNull(o.Background), ErrorCorrection: wire.OrNull(o.ErrorCorrection)}
	if o.Logo != "" {
		options.Style.Logo = &qrstyle.Logo{}
	}
	return options
}

type linkQRInput struct {
	LinkPath
	Format string `query:"format" enum:"png,svg,pdf" default:"png"`
	QROptions
}

type manyQRInput struct {
	Filter
	Sort   string `query:"sort" doc:"created_at, clicks or key, with - in front for descending. The default is created_at."`
	Format string `query:"format" enum:"zip,pdf" default:"zip"`
	Image  string `query:"image" enum:"png,svg" default:"png" doc:"The format of the files in a zip."`
	QROptions
}

func (h *handler) qrRoutes() {
	printer := qrfile.Printer{Links: h.Links, Base: h.Base}
	registerQR(h, route{
		path: "/links/{key}" + qrPath, id: "link-qr", summary: "Draw a link's QR code",
		description: "The code holds the short URL, for the key or alias that was named, with ?qr after it. A style that would not scan gets 422.",
		media:       wire.List([]string{qrfile.PNG, qrfile.SVG, qrfile.PDF}, qrfile.MediaType),
	}, func(_ context.Context, in *linkQRInput) (*huma.StreamResponse, error) {
		return h.sendQR(in.options(in.Format), func(ctx context.Context, o qrfile.Options) (export.File, error) {
			return printer.One(ctx, actorOf(ctx), in.ref(), o)
		}), nil
	})
	registerQR(h, route{
		path: qrPath, id: "links-qr", summary: "Draw the QR codes of many links",
		description: "A zip has a file for each link that matches the filter, and index.csv. A PDF has sheets of cards to cut out. Up to 50,000 codes are " +
			"checked before the first byte. A caption that the built-in font cannot set gets 422 with the field font: POST one. If it fails later, the connection is broken off.",
		media: wire.List([]string{qrfile.ZIP, qrfile.PDF}, qrfile.MediaType),
	}, func(_ context.Context, in *manyQRInput) (*huma.StreamResponse, error) {
		filter, err := in.filter()
		options := in.options(in.Format)
		options.Image = in.Image
		return h.sendQR(options, func(ctx context.Context, o qrfile.Options) (export.File, error) {
			return printer.Many(ctx, identifyOf(ctx), filter, in.Sort, o)
		}), err
	})
	h.qrStyleRoutes()
}

// registerQR adds a route as a GET, and as a POST that also takes files.
func registerQR[I any](h *handler, r route, serve func(context.Context, *I) (*huma.StreamResponse, error)) {
	r.method, r.unbounded = http.MethodGet, true
	register(h, r, serve)
	r.method, r.id, r.summary = http.MethodPost, r.id+"-with-files", r.summary+", with a logo or a font"
	r.description = "As GET, with files for this answer alone. It changes nothing."
	register(h, r, serve)
	h.huma.OpenAPI().Paths[Prefix+r.path].Post.RequestBody = qrFilesBody()
}

func (h *handler) sendQR(o qrfile.Options, prepare func(context.Context, qrfile.Options) (export.File, error)) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(hc huma.Context) {
		r, w := humago.Unwrap(hc)
		err := h.withQRFiles(w, r, o, func(o qrfile.Options) error {
			file, err := prepare(r.Context(), o)
			if err != nil {
				return err
			}
			return stream.Download(w, r, h.Log, file)
		})
		if err != nil {
			h.problem(r.Context(), err).write(w)
		}
	}}
}
