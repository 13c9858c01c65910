package server

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"pith/internal/account"
	"pith/internal/base/weburl"
	"pith/internal/server/accesslog"
	"pith/internal/server/metrics"
	"pith/internal/visitor/proxy"
)

// stackText is the length up to which Go converts bytes to a short-lived string without allocating.
const stackText = 32

// observe adds the metrics and the access log to a router, if either is on. It also serves the
// metrics, unless they have a listener of their own.
func (rt *router) observe() http.Handler {
	if !rt.monitor.enabled() {
		return rt
	}
	return http.HandlerFunc(func(inner http.ResponseWriter, r *http.Request) {
		began, w, full := time.Now(), &statusWriter{ResponseWriter: inner}, sentPath(r)
		path := strings.TrimPrefix(full, rt.basePath) // like a probe, a scraper need not know the base path
		class := classify(path)
		defaultStatus := http.StatusInternalServerError // for a handler that panics
		defer func() {
			status, took := cmp.Or(w.status, defaultStatus), time.Since(began)
			rt.monitor.answers(class).Observe(status, took)
			if rt.monitor.access != nil {
				rt.logAccess(r, full, status, took)
			}
		}()
		if class == classMonitor && rt.monitor.handler != nil && rt.monitor.listener == nil {
			rt.serveMonitor(w, r, path)
		} else {
			rt.ServeHTTP(w, r)
		}
		defaultStatus = http.StatusOK
	})
}

// observeFast is observe for --redirect-listen, which never serves the metrics. It allocates only for the access log.
func (rt *router) observeFast(serve fasthttp.RequestHandler) fasthttp.RequestHandler {
	if !rt.monitor.enabled() {
		return serve
	}
	base, origin := []byte(rt.basePath), time.Now() // Since reads one clock, where Now reads two
	return func(ctx *fasthttp.RequestCtx) {
		began := time.Since(origin)
		serve(ctx)
		status, took := ctx.Response.StatusCode(), time.Since(origin)-began
		path, _, _ := bytes.Cut(ctx.Request.Header.RequestURI(), []byte("?"))
		class := classVisit
		if rest := bytes.TrimPrefix(path, base); len(rest) < stackText { // every longer path is a visit
			class = classifyLinksOnly(string(rest))
		}
		rt.monitor.answers(class).Observe(status, took)
		if rt.monitor.access != nil {
			rt.logAccess(requestForLog(ctx), string(path), status, took)
		}
	}
}

// answers returns the counters for a class of paths.
func (m *monitor) answers(class pathClass) *metrics.Answers {
	switch class {
	case classVisit, classRobots:
		return m.visits
	case classProbe, classMonitor:
		return m.probes
	case classDashboard, classDocs:
		return m.dashboard
	default:
		return m.api
	}
}

// requestForLog copies the parts of a fasthttp request that logAccess reads.
func requestForLog(ctx *fasthttp.RequestCtx) *http.Request {
	header := &ctx.Request.Header
	r := &http.Request{Method: string(header.Method()), Host: string(header.Host()), RemoteAddr: ctx.RemoteAddr().String(), Header: http.Header{}}
	for _, name := range [...]string{proxy.ForwardedFor, proxy.RealIP, proxy.ForwardedHost, "User-Agent"} {
		for _, line := range header.PeekAll(name) {
			r.Header.Add(name, string(line))
		}
	}
	return r
}

// logAccess leaves out queries and invitation tokens, which are secret, and any path with an e-mail address.
func (rt *router) logAccess(r *http.Request, path string, status int, took time.Duration) {
	if before, _, secret := strings.Cut(path, account.JoinPath); secret {
		path = before + account.JoinPath
	}
	if weburl.HoldsEmail(path) {
		path = "[e-mail address]"
	}
	origin := rt.proxies.OriginOf(r)
	e := accesslog.Entry{Time: rt.Now().UTC(), Method: r.Method, Host: origin.Host, Path: path, Status: status, Seconds: took.Seconds()}
	if rt.serve.AccessLogVisitors {
		e.Address, e.UserAgent = origin.Address, r.UserAgent()
	}
	rt.monitor.access.Add(e)
}

// statusWriter notes the status that is sent.
type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	if w.status == 0 && status >= http.StatusOK {
		w.status = status
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWriter) Write(body []byte) (int, error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	return w.ResponseWriter.Write(body)
}

// Unwrap lets an http.ResponseController flush, and move deadlines.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
