package dashboard

import (
	"context"
	"net/http"

	"pith/internal/account"
	"pith/internal/transfer/export"
	"pith/internal/web/stream"
)

func exportRoutes() []route {
	return []route{{method: http.MethodGet, pattern: "/export", handle: (*request).export, long: true, file: true}}
}

// Export returns the URL that downloads the listed links in a format.
func (p linksPage) Export(format string) string {
	return withParameters("/export", append([]parameter{{"format", format}}, p.Filter...)...)
}

// actorNow authenticates the session again, so that a long download notices revoked rights.
func (c *request) actorNow(ctx context.Context) (account.Actor, error) {
	u, err := c.authenticate(c.r.WithContext(ctx))
	return u.Actor, err
}

// export sends the links that the list's filter matches.
func (c *request) export() error {
	return c.download(c.Exports.LinksFile(c.ctx, c.actorNow, c.filter(), c.form.Get("format")))
}

func (c *request) download(file export.File, err error) error {
	if err != nil {
		return err
	}
	return stream.Download(c.w, c.r, c.Log, file)
}
