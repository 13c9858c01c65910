// Package dashboard is the pages under /-/ on which people make and measure links. They are
// rendered on the server, hold no rules of their own, and load nothing from another host.
//
// A feature is a Go file whose rows join the table in routes.go, with its own files in templates,
// text/en and, if it needs them, assets/css and assets/js. docs/internals/development.md shows how.
package dashboard

import (
	"embed"
	"log/slog"
	"net/http"
	"path"
	"strings"

	"pith/internal/account"
	"pith/internal/account/once"
	"pith/internal/analytics/click"
	"pith/internal/base/limit"
	"pith/internal/base/weburl"
	"pith/internal/link/services"
	"pith/internal/transfer/export"
	"pith/internal/transfer/importer"
	"pith/internal/web/i18n"
	"pith/internal/webhook"
)

// Prefix starts every route.
const Prefix = "/-"

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// assets/htmx is htmx 2.0.11 and assets/inter is the Latin part of Inter, as @fontsource-variable/inter
// 5.3.2 has it. Both are unchanged, with their licences.
//
//go:embed assets templates text
var files embed.FS

// Options are the parts of the dashboard.
type Options struct {
	Links    *services.Links
	Reports  click.Reports
	Accounts *account.Service
	Imports  *importer.Importer
	Exports  export.Exporter
	Webhooks *webhook.Service
	Provider Provider // may be nil
	// Submissions recognises a form that is sent again. Limiter bounds how many of strangers' forms it records.
	Submissions once.Ledger
	Limiter     *limit.Limiter
	// From gives a keyed hash of the network that a request came from.
	From func(*http.Request) uint64
	// Base starts short URLs, and Home the dashboard's own.
	Base, Home weburl.Base
	Log        *slog.Logger
}

// Dashboard is the handler. It expects paths with the base path already removed.
type Dashboard struct {
	Options
	mux       *http.ServeMux
	origins   *http.CrossOriginProtection
	catalogs  i18n.Set
	assets    map[string]asset
	renderers chan *renderer

	adminUploads, memberUploads chan struct{}
}

// New returns the dashboard.
func New(o Options) (d *Dashboard, err error) {
	d = &Dashboard{Options: o, mux: http.NewServeMux(), origins: http.NewCrossOriginProtection(), renderers: make(chan *renderer, maxRenderers)}
	d.adminUploads, d.memberUploads = make(chan struct{}, maxUploads), make(chan struct{}, maxUploads)
	// Behind a proxy that rewrites Host, nothing else says that a form is our own.
	if err := d.origins.AddTrustedOrigin(strings.TrimSuffix(o.Home.String(), o.Home.Path())); err != nil {
		return nil, err
	}
	if d.catalogs, err = i18n.Load(files, "text"); err != nil {
		return nil, err
	}
	if d.assets, err = loadAssets(); err != nil {
		return nil, err
	}
	for range maxRenderers {
		d.renderers <- &renderer{}
	}
	for _, rt := range routes() {
		d.mux.HandleFunc(rt.String(), func(w http.ResponseWriter, r *http.Request) { d.serve(w, r, rt) })
	}
	return d, nil
}

func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	// The mux would redirect an untidy path, and out of the base path.
	sent := r.URL.EscapedPath()
	switch _, pattern := d.mux.Handler(r); {
	case sent == Prefix:
		d.newRequest(w, r).goTo("/")
	case pattern == "" || sent != Prefix+"/" && path.Clean(sent) != sent:
		d.serve(w, r, route{public: true, handle: (*request).noRoute})
	default:
		d.mux.ServeHTTP(w, r)
	}
}
