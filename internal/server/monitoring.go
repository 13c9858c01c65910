package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"strings"
	"sync"

	"pith/internal/account"
	"pith/internal/server/accesslog"
	"pith/internal/server/metrics"
)

// MonitoringOptions say what the operator can see of a node.
type MonitoringOptions struct {
	MetricsToken      string `env:"PITH_METRICS_TOKEN" group:"Monitoring" secret:"" placeholder:"TOKEN" help:"Serve /-/metrics to this bearer token, 20 characters or more."`
	MetricsListen     string `env:"PITH_METRICS_LISTEN" group:"Monitoring" placeholder:"ADDRESS" help:"Serve /-/metrics at this address only, in plain HTTP, and to anyone unless --metrics-token is set."`
	Pprof             bool   `env:"PITH_PPROF" group:"Monitoring" help:"Serve Go's profiles under /-/pprof/, beside the metrics."`
	AccessLog         string `env:"PITH_ACCESS_LOG" group:"Monitoring" placeholder:"FILE" help:"Append a line of JSON for each request to this file; - is standard output."`
	AccessLogVisitors bool   `env:"PITH_ACCESS_LOG_VISITORS" group:"Monitoring" help:"Put each client's IP address and user agent in the access log."`
}

func (o MonitoringOptions) hasMetrics() bool { return o.MetricsToken != "" || o.MetricsListen != "" }

func (o MonitoringOptions) check() error {
	switch {
	case o.Pprof && !o.hasMetrics():
		return errors.New("--pprof needs --metrics-token or --metrics-listen")
	case o.AccessLogVisitors && o.AccessLog == "":
		return errors.New("--access-log-visitors needs --access-log")
	}
	return account.CheckGivenToken("--metrics-token", o.MetricsToken)
}

// monitor holds the state behind the metrics and the access log. Every listener counts its answers here.
type monitor struct {
	visits, api, dashboard, probes *metrics.Answers
	// failing holds a bool for each background job that has run, by name.
	failing sync.Map

	// Each of these is nil unless it was asked for.
	handler  http.Handler
	listener net.Listener
	access   *accesslog.Log
	file     *accesslog.File
}

func (m *monitor) enabled() bool { return m.handler != nil || m.access != nil }

// openMonitor needs no database. If it fails, closeMonitor must still follow.
func (s *Server) openMonitor() (err error) {
	m, o := &s.monitor, s.serve
	m.visits, m.api = metrics.NewAnswers("visit"), metrics.NewAnswers("api")
	m.dashboard, m.probes = metrics.NewAnswers("dashboard"), metrics.NewAnswers("probe")
	if o.hasMetrics() {
		m.handler = metrics.Handler(s.report)
	}
	if o.MetricsListen != "" {
		if m.listener, err = listen(o.MetricsListen); err != nil {
			return fmt.Errorf("--metrics-listen: %w", err)
		}
	}
	switch o.AccessLog {
	case "":
	case "-":
		m.access = accesslog.New(os.Stdout)
	default:
		if m.file, err = accesslog.OpenFile(o.AccessLog); err != nil {
			return fmt.Errorf("--access-log: %w", err)
		}
		m.access = accesslog.New(m.file)
	}
	return nil
}

func (s *Server) closeMonitor() {
	m := &s.monitor
	if m.listener != nil {
		defer m.listener.Close()
	}
	if m.file != nil {
		defer m.file.Close()
	}
	if m.access != nil {
		m.access.Close(s.serve.ShutdownTimeout)
	}
}

// serveMetrics serves --metrics-listen, if there is one. Its failure must not stop redirects.
func (s *Server) serveMetrics() *serverGroup {
	group := &serverGroup{onFailure: func(err error) { s.Log.Error("--metrics-listen has failed", "error", err) }}
	if s.monitor.listener == nil {
		return group
	}
	group.serve(s.monitor.listener, s.newHTTPServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path
		if rest := strings.TrimPrefix(path, s.base.Path()); classify(rest) == classMonitor {
			path = rest
		}
		s.serveMonitor(w, r, path)
	}), nil), nil)
	s.Log.Info("serving metrics", "url", "http://"+s.monitor.listener.Addr().String()+metricsPath)
	return group
}

func (s *Server) serveMonitor(w http.ResponseWriter, r *http.Request, path string) {
	w.Header().Set("Cache-Control", "no-store")
	profile, isProfile := strings.CutPrefix(path, pprofPath)
	switch {
	case classify(path) != classMonitor || isProfile && !s.serve.Pprof:
		plain(w, http.StatusNotFound, "not found")
	case s.serve.MetricsToken != "" && !hasBearerToken(r, s.serve.MetricsToken):
		w.Header().Set("WWW-Authenticate", "Bearer")
		plain(w, http.StatusUnauthorized, "send --metrics-token as Authorization: Bearer TOKEN")
	case !isGetOrHead(r):
		w.Header().Set("Allow", "GET, HEAD")
		plain(w, http.StatusMethodNotAllowed, "only GET")
	case !isProfile:
		s.monitor.handler.ServeHTTP(w, r)
	case profile == "profile":
		pprof.Profile(w, r)
	case profile == "trace":
		pprof.Trace(w, r)
	default: // pprof.Handler does not serve cmdline, which would show secret flags
		pprof.Handler(profile).ServeHTTP(w, r)
	}
}

// hasBearerToken compares hashes, so that the time it takes says nothing of the token or its length.
func hasBearerToken(r *http.Request, token string) bool {
	scheme, sent, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(sent)), sha256.Sum256([]byte(token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
