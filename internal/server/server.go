package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"

	"pith/internal/analytics/click"
	"pith/internal/base/limit"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/redis"
	"pith/internal/visitor/geo"
	"pith/internal/visitor/proxy"
	"pith/internal/webhook"
)

// Server is the service, listening but not yet answering.
type Server struct {
	// FirstToken is the admin token, if this start has made one. It is not stored, so it cannot be shown later.
	FirstToken string
	// SetUpURL is where the first admin can be made, while there is none.
	SetUpURL string
	// Log is the core's, and is set before there is one.
	Log *slog.Logger

	*core
	serve    ServeOptions
	listener net.Listener
	instance string
	redis    *redis.Client
	replica  replicaState
	standby  *standby // nil unless the start has had to wait for the database
	resolver *resolve.Resolver
	clicks   *click.Queue
	limiter  *limit.Limiter
	routes   *router
	handler  http.Handler // routes, with the metrics and the access log
	visitors *click.Visitors
	proxies  *proxy.Trusted
	places   *geo.DB
	outbox   *webhook.Dispatcher
	monitor  monitor
	vitals   vitals
	jobs     sync.Map // of *jobRound, by name

	https       https
	redirects   redirectListener
	connections *connections

	stopping  context.Context
	beginStop context.CancelFunc
}

// Open checks the options, takes the port and opens the database, in that order, so that a start
// that fails leaves nothing behind. With --redis-holds all, it redirects for as long as it must wait for the database. Run must follow.
func Open(ctx context.Context, o Options, serve ServeOptions) (*Server, error) {
	if err := serve.check(); err != nil {
		return nil, err
	}
	if err := serve.prepareBackups(o.DB); err != nil {
		return nil, err
	}
	proxies, places, err := serve.open()
	if err != nil {
		return nil, err
	}
	secured, err := serve.openHTTPS(o.PublicURL)
	if err != nil {
		return nil, err
	}
	listener, err := o.Wires.listen(serve.Listen)
	if err != nil {
		secured.close()
		return nil, fmt.Errorf("--listen: %w", err)
	}
	signpost := signpostName(o) // before the default fills in this node's own address
	own := serve.scheme() + reachableAt(serve.Listen, listener.Addr())
	lacksPublicURL := o.PublicURL == "" && serve.RedirectListen != ""
	o.PublicURL = cmp.Or(o.PublicURL, own)
	if base, err := weburl.ParseBase(o.PublicURL); err == nil && serve.RedirectListen != "" {
		if _, port, _ := net.SplitHostPort(listener.Addr().String()); serve.encrypted() { // the certificate is for the public name
			own = serve.scheme() + net.JoinHostPort(base.Host(), port)
		}
		o.DashboardURL = cmp.Or(o.DashboardURL, own+base.Path())
	}
	s := &Server{Log: o.Log, serve: serve, listener: listener, proxies: proxies, places: places, https: secured, connections: newConnections(serve.MaxConnections)}
	s.replica.name = signpost
	s.stopping, s.beginStop = context.WithCancel(context.WithoutCancel(ctx))
	if serve.RedirectListen != "" {
		if s.redirects.listener, err = listen(serve.RedirectListen); err != nil {
			return nil, errors.Join(fmt.Errorf("--redirect-listen: %w", err), listener.Close(), s.release())
		}
	}
	if err := s.open(ctx, o); err != nil {
		s.stopStandby()
		if lost := s.closeSpool(context.WithoutCancel(ctx)); lost != nil && errors.Is(err, ErrStopped) {
			err = lost
		}
		return nil, errors.Join(err, listener.Close(), s.release())
	}
	if lacksPublicURL {
		s.Log.Warn("short URLs name --listen, not --redirect-listen; set --public-url to the address that visitors use", "short_urls", s.URL())
	}
	return s, nil
}

func reachableAt(listen string, bound net.Addr) string {
	host, _, _ := net.SplitHostPort(listen)
	_, port, _ := net.SplitHostPort(bound.String())
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return net.JoinHostPort(host, port)
}

// Addr is the address that the server listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// URL is what short URLs start with, on the domain that answers at --public-url.
func (s *Server) URL() string { return s.base.On(s.publicDomain).String() }

// HomeURL is what the addresses of the dashboard and the API start with.
func (s *Server) HomeURL() string { return s.home.String() }

// domains are as of the last poll of the change feed.
func (s *Server) domains() link.Domains {
	domains, _ := s.resolver.Domains(s.stopping) // from memory, and never fails
	return domains
}

// visitorListeners returns the open listeners that visitors can reach.
func (s *Server) visitorListeners() []net.Listener {
	return slices.DeleteFunc([]net.Listener{s.listener, s.redirects.listener, s.https.plain}, func(l net.Listener) bool { return l == nil })
}
