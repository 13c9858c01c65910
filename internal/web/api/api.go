// Package api serves the JSON API under /api/v1. It translates HTTP requests into calls to the
// services. Its exported types are the wire format, which the CLI also uses.
package api

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pith/internal/account"
	"pith/internal/account/auditlog"
	"pith/internal/analytics/conversion"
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
	"pith/internal/web/cors"
	"pith/internal/web/status"
	"pith/internal/webhook"
)

// Prefix starts every route.
const Prefix = "/api/v1"

// requestTimeout bounds every route that is not marked unbounded.
const requestTimeout = 45 * time.Second

// Options are the API's dependencies and settings.
type Options struct {
	Links       *services.Links
	Reports     reports.Service
	Shares      sharing.Service
	Conversions conversion.Service
	TimeZone    *timezone.Setting
	Accounts    *account.Service
	Imports     *importer.Importer
	Exports     export.Exporter
	Audit       auditlog.Service
	Webhooks    *webhook.Service
	Checks      *health.Service
	Abuse       *abuse.Service
	Vitals      *status.Service
	// From gives a keyed hash of the network that a request came from.
	From func(*http.Request) uint64
	// Status is nil in a process that serves no redirects.
	Status func(context.Context) Status
	// Stopping is cancelled at shutdown, which ends the live streams. It may be nil.
	Stopping context.Context
	// Base is the prefix of short URLs. Home is the prefix of invitation URLs.
	Base, Home weburl.Base
	Version    string
	Log        *slog.Logger
}

type handler struct {
	Options
	mux     *http.ServeMux
	huma    huma.API
	streams atomic.Int32
}

// New returns the API's handler. It expects paths with the base path already removed.
func New(o Options) http.Handler {
	h := &handler{Options: o, mux: http.NewServeMux()}
	config := huma.DefaultConfig("Pith", o.Version)
	config.Info.Description = "Make, change and measure short links. Errors follow RFC 9457."
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.RejectUnknownQueryParameters, config.Formats = true, answerFormats()
	config.Tags = []*huma.Tag{{Name: "Links"}, {Name: "Clicks"}, {Name: "Domains"}, {Name: "Accounts"}, {Name: "Webhooks"}, {Name: "Instance"}}
	config.Transformers = []huma.Transformer{restateProblem}
	// Relative, so that the docs page calls the host that it was loaded from.
	config.Servers = []*huma.Server{{URL: o.Base.Path() + "/"}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	h.huma = humago.New(h.mux, config)

	h.linkRoutes()
	h.createRoutes()
	h.sheetRoutes()
	h.applyRoutes()
	h.bulkRoutes()
	h.importRoutes()
	h.exportRoutes()
	h.historyRoutes()
	h.changeRoutes()
	h.checkRoutes()
	h.qrRoutes()
	h.statsRoutes()
	h.visitRoutes()
	h.eraseRoutes()
	h.tagRoutes()
	h.liveRoutes()
	h.conversionRoutes()
	h.shareRoutes()
	h.domainRoutes()
	h.directoryRoutes()
	h.userRoutes()
	h.userRemovalRoutes()
	h.sessionRoutes()
	h.teamRoutes()
	h.tokenRoutes()
	h.hostRoutes()
	h.abuseRoutes()
	h.webhookRoutes()
	h.auditRoutes()
	h.settingsRoutes()
	h.instanceRoutes()
	h.statusRoutes()
	delete(config.Components.Schemas.Map(), "ErrorModel")
	delete(config.Components.Schemas.Map(), "ErrorDetail")
	omitUnset(config.Components.Schemas)
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// Other sites' pages must not read what their visitors' anonymous creations return.
	if r.Header.Get("Origin") != "" && !isAnonymous(r) && cors.Allow(w, r, false) {
		return
	}
	if r.URL.Path == Prefix+"/openapi.json" && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(h.huma.OpenAPI()) // fails only if the client has gone
		return
	}

	r, err := h.authenticate(r)
	if err != nil {
		h.problem(r.Context(), err).write(w)
		return
	}
	if !h.routes(r) {
		h.noRoute(w, r)
		return
	}
	// URL.Query would silently drop a malformed parameter, which could widen a filter.
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		newProblem(http.StatusBadRequest, "", "the query string is not percent-encoded properly").write(w)
		return
	}
	if err := refuseEmptyFilters(r, query); err != nil {
		h.problem(r.Context(), err).write(w)
		return
	}
	if !takesFile(r) {
		r.Body = http.MaxBytesReader(w, limit.Body(r.Context(), actorOf(r.Context()).Owner, r.Body, r.ContentLength, MaxBody), MaxBody)
	}
	h.mux.ServeHTTP(w, r)
}

// routes reports whether r matches a route without any cleaning of its path. The mux would redirect
// an unclean path, losing the base path and perhaps naming a different link.
func (h *handler) routes(r *http.Request) bool {
	_, pattern := h.mux.Handler(r)
	return pattern != "" && path.Clean(r.URL.EscapedPath()) == r.URL.EscapedPath()
}

func (h *handler) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete} {
		probe := *r
		probe.Method = method
		if h.routes(&probe) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		message := "there is no such route"
		if key, ok := strings.CutPrefix(r.URL.Path, Prefix+"/links/"); ok && strings.Contains(key, "/") {
			message += "; a slash in a key must be written %2F"
		}
		newProblem(http.StatusNotFound, "", message).write(w)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	newProblem(http.StatusMethodNotAllowed, "", "this route takes only "+strings.Join(allowed, ", ")).write(w)
}
