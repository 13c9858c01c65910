package server

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/valyala/fasthttp"

	"pith/internal/web/redirect"
)

const acceptPause = 20 * time.Millisecond

// redirectListener is the state of --redirect-listen. The zero value stands for none.
type redirectListener struct {
	listener net.Listener
	router   *router
}

// RedirectAddr is the address of the listener for short links only, or nil.
func (s *Server) RedirectAddr() net.Addr {
	if s.redirects.listener == nil {
		return nil
	}
	return s.redirects.listener.Addr()
}

// serveRedirects starts the server for --redirect-listen, if there is one.
func (s *Server) serveRedirects(group *serverGroup, secure *tls.Config) {
	listener, rt := s.redirects.listener, s.redirects.router
	if listener == nil {
		return
	}
	listener = retryingListener{listener}
	if secure != nil {
		secure = secure.Clone()
		secure.NextProtos = slices.DeleteFunc(slices.Clone(secure.NextProtos), func(name string) bool { return name == "h2" })
		listener = tls.NewListener(listener, secure)
	}
	visits := &redirect.Fast{Handler: rt.visits, Route: rt.visitPath, Fallback: rt}
	group.serveFast(&fasthttp.Server{
		Handler: limitHeadersFast(rt.observeFast(visits.Serve)),
		// A request's body is at most a small form, so --header-timeout covers the whole request.
		ReadBufferSize: maxHeader, ReadTimeout: s.serve.HeaderTimeout, WriteTimeout: writeTimeout, IdleTimeout: s.serve.IdleTimeout,
		StreamRequestBody: true, MaxRequestBodySize: maxHeader, DisablePreParseMultipartForm: true,
		Concurrency: 2 * s.serve.MaxConnections, ConnState: s.trackFast, CloseOnShutdown: true,
		NoDefaultServerHeader: true, NoDefaultContentType: true, LazyRequestTime: true, Logger: discardLog{},
	}, listener)
}

// retryingListener retries a temporary failure, such as a lack of file descriptors, as net/http does.
// fasthttp would stop serving.
type retryingListener struct{ net.Listener }

func (l retryingListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if failure, ok := errors.AsType[*net.OpError](err); !ok || !failure.Temporary() {
			return conn, err
		}
		time.Sleep(acceptPause)
	}
}

// trackFast never counts a connection as busy, since fasthttp calls it active at a request's first byte.
func (s *Server) trackFast(conn net.Conn, state fasthttp.ConnState) {
	switch state {
	case fasthttp.StateNew:
		s.connections.track(conn, http.StateNew, fastConnectionCost)
	case fasthttp.StateIdle:
		s.connections.track(conn, http.StateIdle, fastConnectionCost)
	case fasthttp.StateClosed, fasthttp.StateHijacked:
		s.connections.track(conn, http.StateClosed, fastConnectionCost)
	case fasthttp.StateActive:
	}
}

func (r redirectListener) close() {
	if r.listener != nil {
		_ = r.listener.Close() // its server may have closed it
	}
}
