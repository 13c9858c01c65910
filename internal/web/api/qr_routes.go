package api

import (
	"context"
	"errors"
	"net/http"

	"pith/internal/base/fault"
	"pith/internal/web/qr"
)

type qrInput struct {
	LinkPath
	Format string `query:"format" enum:"png,svg" default:"png"`
	Size   int    `query:"size" default:"512" doc:"In pixels, from 64 to 4,096. A PNG is rounded down, so that its squares are all of one size."`
}

type image struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (h *handler) qrRoutes() {
	register(h, route{
		method: http.MethodGet, path: "/links/{key}/qr", id: "link-qr", summary: "Draw a link's QR code",
		description: "The code holds the short URL, for the key or alias that was named, with ?qr after it.",
		media:       []string{"image/png", "image/svg+xml"},
	}, h.drawQR)
}

func (h *handler) drawQR(ctx context.Context, in *qrInput) (*image, error) {
	if in.Size < qr.MinSize || in.Size > qr.MaxSize {
		return nil, fault.Bad("size", "must be from %d to %d", qr.MinSize, qr.MaxSize)
	}
	l, err := h.Links.Get(ctx, actorOf(ctx), in.ref())
	if err != nil {
		return nil, err
	}
	out, draw := &image{ContentType: "image/png"}, qr.PNG
	if in.Format == "svg" {
		out.ContentType, draw = "image/svg+xml", qr.SVG
	}
	if out.Body, err = draw(qr.ScanURL(h.shortURL(l.Domain, in.ref().KeyIn(l))), in.Size); errors.Is(err, qr.ErrTooLong) {
		return nil, fault.Bad("key", "makes a short URL that is too long for a QR code")
	}
	return out, err
}
