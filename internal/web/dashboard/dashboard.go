// Package dashboard serves the web pages under /-/, where people manage links and see reports.
// Pages are rendered on the server, leave validation to the services, and load nothing from other
// hosts.
//
// To add a feature, add its routes to the table in routes.go, and its files to templates, text/en
// and, if needed, assets/css and assets/js. docs/internals/development.md shows how.
package dashboard

import (
	"embed"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"sync"

	"pith/internal/account"
	"pith/internal/account/auditlog"
	"pith/internal/account/once"
	"pith/internal/account/openid"
	"pith/internal/analytics/reports"
	"pith/internal/analytics/sharing"
	"pith/internal/analytics/timezone"
	"pith/internal/base/limit"
	"pith/internal/base/weburl"
	"pith/internal/link/abuse"
	"pith/internal/link/health"
	"pith/internal/link/services"
	"pith/internal/transfer/export"
	"pith/internal/transfer/importer"
	"pith/internal/web/i18n"
	"pith/internal/web/status"
	"pith/internal/webhook"
)

// Prefix starts every route.
const Prefix = "/-"

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// assets/htmx is htmx 2.0.11 and assets/inter is the Latin and Cyrillic parts of Inter, as @fontsource-variable/inter
// 5.3.2 has them. Both are unchanged, with their licences. assets/world has the map, its credit and its script.
//
//go:embed assets templates text
var files embed.FS

// Options are the dashboard's dependencies and settings.
type Options struct {
	Links    *services.Links
	Reports  reports.Service
	Shares   sharing.Service
	TimeZone *timezone.Setting
	Accounts *account.Service
	Imports  *importer.Importer
	Exports  export.Exporter
	Audit    auditlog.Service
	Webhooks *webhook.Service
	Checks   *health.Service
	Abuse    *abuse.Service
	Vitals   *status.Service
	Provider *openid.Provider // may be nil
	// Submissions detects a resubmitted form. Limiter bounds how many anonymous forms it records,
	// and how often shared reports are read.
	Submissions once.Ledger
	Limiter     *limit.Limiter
	// From gives a keyed hash of the network that a request came from.
	From func(*http.Request) uint64
	// Country gives the code of the country that a request came from, or "".
	Country func(*http.Request) string
	// Base is the prefix of short URLs. Home is the prefix of the dashboard's own URLs.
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
	shareGate *sharing.Gate

	adminUploads, memberUploads chan struct{}
}

// The embedded files are prepared once, however many dashboards a process makes.
var (
	catalogs = sync.OnceValues(func() (i18n.Set, error) { return i18n.Load(files, "text") })
	assets   = sync.OnceValues(loadAssets)
)

// New returns the dashboard.
func New(o Options) (d *Dashboard, err error) {
	d = &Dashboard{Options: o, mux: http.NewServeMux(), origins: http.NewCrossOriginProtection(), renderers: make(chan *renderer, maxRenderers)}
	d.shareGate = sharing.NewGate(o.Limiter)
	d.adminUploads, d.memberUploads = make(chan struct{}, maxUploads), make(chan struct{}, maxUploads)
	// Trust our own origin explicitly: behind a proxy that rewrites Host, the two would not match.
	if err := d.origins.AddTrustedOrigin(strings.TrimSuffix(o.Home.String(), o.Home.Path())); err != nil {
		return nil, err
	}
	if d.catalogs, err = catalogs(); err != nil {
		return nil, err
	}
	if d.assets, err = assets(); err != nil {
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
	// Answer 404 for an unclean path. The mux would redirect it, and lose the base path.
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
