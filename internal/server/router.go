package server

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pith/internal/account/once"
	"pith/internal/analytics/click"
	"pith/internal/base/limit"
	"pith/internal/base/yield"
	"pith/internal/link/gate"
	"pith/internal/web/api"
	"pith/internal/web/dashboard"
	"pith/internal/web/fastpath"
	"pith/internal/web/pages"
	"pith/internal/web/redirect"
	"pith/internal/web/site"
)

const probeTimeout = 2 * time.Second

// router routes by the path as it was sent. A ServeMux would clean the path, and answer with redirects of its own.
type router struct {
	*Server
	basePath string
	classify func(path string) pathClass
	// made is what durations are measured from, since time.Since reads one clock where time.Now reads two.
	made time.Time
	// handlers serve the APIs and the dashboard. The router for --redirect-listen has none.
	handlers map[pathClass]http.Handler
	pages    *pages.Pages
	visits   *redirect.Handler
	memory   *limit.Memory
}

// newLinksRouter returns a router that lacks the API and the dashboard.
func (s *Server) newLinksRouter(linksOnly bool, guard *gate.Gate) (*router, error) {
	visitorPages, err := pages.NewPages(pages.Options{BasePath: s.base.Path(), Anonymous: s.serve.AllowAnonymous, LinksOnly: linksOnly})
	return &router{
		Server: s, basePath: s.base.Path(), classify: classifyLinksOnly, made: time.Now(), pages: visitorPages,
		visits: &redirect.Handler{
			Pages: visitorPages, Proxies: s.proxies, CountryHeader: s.serve.countryHeader(), Log: s.Log,
			Redirector: &redirect.Redirector{
				Resolver: s.resolver, Gate: guard, Recorder: click.Recorder{Queue: s.clicks, Visitors: s.visitors},
				ClickIDs: s.clickIDs, Geo: s.places, Base: s.base, Home: s.home, MaxAge: s.serve.RedirectMaxAge, Now: s.Now,
				Abuse:  s.abuse.NewReceiver(s.limiter, s.serve.ReportLimit),
				Misses: redirect.MissLimit{Limiter: s.limiter, Rate: s.serve.UnknownKeyLimit},
			},
		},
	}, err
}

func (s *Server) newRouter() (*router, error) {
	rt, err := s.newLinksRouter(false, s.newGate())
	if err != nil {
		return nil, err
	}
	rt.memory = limit.NewMemory()
	options := s.apiOptions()
	options.From, options.Status, options.Stopping = s.from, s.apiStatus, s.stopping
	options.Vitals = s.statusService(s.vitals.member)
	options.Imports = s.newImporter(s.stopping)
	rt.classify, rt.handlers = classify, s.newCompatibleAPIs(options.Reports)
	rt.handlers[classAPI] = api.New(options)
	rt.handlers[classDashboard], err = dashboard.New(dashboard.Options{
		Links: s.links, Reports: options.Reports, Accounts: s.accounts, Provider: s.provider(), From: s.from,
		Vitals:  options.Vitals,
		Exports: options.Exports, Imports: options.Imports, Webhooks: s.webhooks, Base: s.base, Home: s.home, Log: s.Log,
		Abuse: s.abuse, Audit: options.Audit, Country: s.country,
		Submissions: once.Ledger{Store: s.store, Log: s.Log}, Limiter: s.limiter, TimeZone: s.timeZone, Shares: options.Shares, Checks: s.checks,
	})
	return rt, err
}

// trimBasePath removes the base path, and reports whether the path was under it.
func (rt *router) trimBasePath(sent string) (path string, inside bool) {
	path, inside = strings.CutPrefix(sent, rt.basePath)
	return path, inside && (path == "" || path[0] == '/')
}

// Takes reports whether a path is a visit, which is all that the fast path serves.
func (rt *router) Takes(sent string) bool {
	path, inside := rt.trimBasePath(sent)
	return inside && rt.classify(path) == classVisit
}

func (rt *router) serveVisit(w *fastpath.Response, r *fastpath.Request) {
	path, _ := rt.trimBasePath(r.Path)
	if path = strings.TrimPrefix(path, "/"); rt.vitals.sampler.Takes() {
		rt.sampleFast(w, r, path)
	} else {
		rt.visits.ServeFast(w, r, path)
	}
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	full := sentPath(r)
	path, inside := rt.trimBasePath(full)
	if !inside {
		path = full
	}
	switch class := rt.classify(path); {
	case class == classSite && (inside || path != site.DescriptionPath): // phones look at the host's root, whatever the base path
		rt.serveSiteFile(w, r, path)
	case !inside && class != classProbe: // a probe should not have to know the base path
		rt.pages.Status(w, r, http.StatusNotFound)
	case class.needsDatabase() && rt.store == nil:
		answerWithoutDatabase(w, r)
	case class == classVisit:
		rt.serveSampled(w, r, strings.TrimPrefix(path, "/"))
	case class == classReport:
		rt.visits.ServeReport(w, r, strings.TrimPrefix(path, redirect.ReportPath))
	case class == classWords:
		rt.visits.ServeWords(w, r, r.URL.Query().Get(site.WordsParameter))
	case class == classProbe, class == classRobots, class == classDocs:
		rt.serveOwn(w, r, path)
	case class == classMonitor: // the metrics are not served here, so the dashboard shows its 404 page
		rt.serveAt(rt.handlers[classDashboard], w, r, path)
	default:
		rt.serveAt(rt.handlers[class], w, r, path)
	}
}

// serveAt passes a request to h without its base path, and counts its body and answer against the memory limit.
func (rt *router) serveAt(h http.Handler, w http.ResponseWriter, r *http.Request, path string) {
	ctx, end := rt.memory.Begin(yield.With(r.Context(), rt.store.DB.Yielder()))
	defer end()
	inner, u := r.WithContext(ctx), *r.URL
	inner.URL, u.RawPath = &u, path
	u.Path, _ = url.PathUnescape(path) // net/http has refused any path that would fail
	h.ServeHTTP(w, inner)
}

func (rt *router) serveOwn(w http.ResponseWriter, r *http.Request, path string) {
	if !isGetOrHead(r) {
		rt.pages.Status(w, r, http.StatusMethodNotAllowed)
		return
	}
	switch path {
	case robotsPath:
		plain(w, http.StatusOK, "User-agent: *\nDisallow: /-/\nDisallow: /api/")
	case healthPath:
		plain(w, http.StatusOK, "ok")
	case readyPath:
		rt.ready(w, r)
	case docsPath:
		pages.Docs(w, r)
	default:
		rt.pages.Static(w, r, strings.TrimPrefix(path, staticPath))
	}
}

// serveSiteFile answers from the domains in memory, so it needs no database.
func (rt *router) serveSiteFile(w http.ResponseWriter, r *http.Request, path string) {
	domains := rt.domains()
	switch file, found := site.Find(path, rt.base, domains.For(rt.proxies.OriginOf(r).Host, rt.base.Host())); {
	case !found:
		rt.pages.Status(w, r, http.StatusNotFound)
	case !isGetOrHead(r):
		rt.pages.Status(w, r, http.StatusMethodNotAllowed)
	default:
		w.Header().Set("Content-Type", file.MediaType)
		w.Header().Set("Cache-Control", "no-cache")
		pages.Send(w, http.StatusOK, file.Body)
	}
}

// NoDatabaseAnswer is what the readiness probe says while the database is down.
const NoDatabaseAnswer = "the database is not answering"

// ready reuses the change feed's poll of the database, so that probing cannot add to the database's load.
func (rt *router) ready(w http.ResponseWriter, r *http.Request) {
	switch {
	case rt.stopping.Err() != nil:
		plain(w, http.StatusServiceUnavailable, "stopping")
	case rt.resolver.Probe(r.Context()) != nil:
		plain(w, http.StatusServiceUnavailable, NoDatabaseAnswer)
	default:
		plain(w, http.StatusOK, "ok")
	}
}

func isGetOrHead(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

func plain(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	fmt.Fprintln(w, text)
}
