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

// stackText is the length up to which Go makes a passing string without allocating.
const stackText = 32

// watched counts and logs a router's answers, and serves the metrics unless they have a listener.
type watched struct{ *router }

// watch leaves a router that nobody watches as it is.
func (s *Server) watch(rt *router) http.Handler {
	if !s.monitor.wanted() {
		return rt
	}
	return watched{rt}
}

// watchFast is watch for --redirect-listen, which never serves the metrics.
func (rt *router) watchFast(serve fasthttp.RequestHandler) fasthttp.RequestHandler {
	if !rt.monitor.wanted() {
		return serve
	}
	base, origin := []byte(rt.basePath), time.Now() // Since reads one clock, where Now reads two
	return func(ctx *fasthttp.RequestCtx) {
		began := time.Since(origin)
		serve(ctx)
		status, took, header := ctx.Response.StatusCode(), time.Since(origin)-began, &ctx.Request.Header
		path, _, _ := bytes.Cut(header.RequestURI(), []byte("?"))
		if rest := bytes.TrimPrefix(path, base); len(rest) < stackText && isProbe(string(rest)) {
			rt.monitor.probes.Observe(status, took)
		} else {
			rt.monitor.visits.Observe(status, took)
		}
		if rt.monitor.access != nil {
			r := &http.Request{Method: string(header.Method()), Host: string(header.Host()), RemoteAddr: ctx.RemoteAddr().String(), Header: http.Header{}}
			for _, name := range [...]string{proxy.ForwardedFor, proxy.RealIP, proxy.ForwardedHost, "User-Agent"} {
				for _, line := range header.PeekAll(name) {
					r.Header.Add(name, string(line))
				}
			}
			rt.logAccess(r, string(path), status, took)
		}
	}
}

func (rt watched) ServeHTTP(inner http.ResponseWriter, r *http.Request) {
	began, w, full := time.Now(), &statusWriter{ResponseWriter: inner}, sentPath(r)
	path := strings.TrimPrefix(full, rt.basePath) // like a probe, a scraper need not know the base path
	unwritten := http.StatusInternalServerError   // unless the handler returns
	defer func() {
		status, took := cmp.Or(w.status, unwritten), time.Since(began)
		rt.answersAt(path).Observe(status, took)
		if rt.monitor.access != nil {
			rt.logAccess(r, full, status, took)
		}
	}()
	if rt.monitor.handler != nil && rt.monitor.listener == nil && isMonitorPath(path) {
		rt.serveMonitor(w, r, path)
	} else {
		rt.router.ServeHTTP(w, r)
	}
	unwritten = http.StatusOK
}

func (rt watched) answersAt(path string) *metrics.Answers {
	switch first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/"); {
	case first == "api" || rt.compat.at(path, first) != nil:
		return rt.monitor.api
	case isProbe(path) || isMonitorPath(path):
		return rt.monitor.probes
	case first == "-":
		return rt.monitor.dashboard
	}
	return rt.monitor.visits
}

// logAccess writes no query and no invitation, since both can hold secrets, and no path with an e-mail address.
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
