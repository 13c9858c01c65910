package server

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"pith/internal/web/redirect"
)

const acceptPause = 20 * time.Millisecond

// redirectServer answers on --redirect-listen. The zero value stands for none.
type redirectServer struct {
	listener net.Listener
	router   *router
	server   *fasthttp.Server
}

// RedirectAddr is the address of the listener for short links only, or nil.
func (s *Server) RedirectAddr() net.Addr {
	if s.redirects.listener == nil {
		return nil
	}
	return s.redirects.listener.Addr()
}

// serveRedirects returns at once, and sends to failed if the listener breaks.
func (s *Server) serveRedirects(requests *inFlight, secure *tls.Config, failed chan<- error) {
	listener, rt := s.redirects.listener, s.redirects.router
	if listener == nil {
		return
	}
	listener = patientListener{listener}
	if secure != nil {
		secure = secure.Clone()
		secure.NextProtos = slices.DeleteFunc(slices.Clone(secure.NextProtos), func(name string) bool { return name == "h2" })
		listener = tls.NewListener(listener, secure)
	}
	visit := boundHeads(rt.watchFast((&redirect.Fast{Handler: rt.visits, Route: rt.visitPath, Rest: rt}).Serve))
	server := &fasthttp.Server{
		Handler: func(ctx *fasthttp.RequestCtx) {
			if !requests.enter() {
				ctx.SetStatusCode(http.StatusServiceUnavailable)
				ctx.SetConnectionClose()
				return
			}
			defer requests.leave()
			visit(ctx)
		},
		// A request's body is at most a small form, so the whole of it gets the time of a head.
		ReadBufferSize: maxHeader, ReadTimeout: s.serve.HeaderTimeout, WriteTimeout: writeTimeout, IdleTimeout: s.serve.IdleTimeout,
		StreamRequestBody: true, MaxRequestBodySize: maxHeader, DisablePreParseMultipartForm: true,
		Concurrency: 2 * s.serve.MaxConnections, ConnState: s.trackFast, CloseOnShutdown: true,
		NoDefaultServerHeader: true, NoDefaultContentType: true, LazyRequestTime: true, Logger: silence{},
	}
	s.redirects.server = server
	go func() { failed <- server.Serve(listener) }()
}

// patientListener waits out a lack of file descriptors, as net/http does. fasthttp would stop serving.
type patientListener struct{ net.Listener }

func (l patientListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if failure, ok := errors.AsType[*net.OpError](err); !ok || !failure.Temporary() {
			return conn, err
		}
		time.Sleep(acceptPause)
	}
}

// boundHeads refuses a head with too many lines. It also lets go of the memory of a large one, which
// fasthttp would keep for the connection's life and then hand to another.
func boundHeads(next fasthttp.RequestHandler) fasthttp.RequestHandler {
	return func(ctx *fasthttp.RequestCtx) {
		head := ctx.Request.Header.RawHeaders()
		crowded := bytes.Count(head, []byte{'\n'}) > maxHeaderLines+2 // Host and the empty line do not count
		if crowded {
			ctx.Error(tooManyLines()+"\n", http.StatusRequestHeaderFieldsTooLarge)
		} else {
			next(ctx)
		}
		if crowded || len(head) > smallHead {
			ctx.Request.Header = fasthttp.RequestHeader{}
			ctx.SetConnectionClose()
		}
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

// silence drops fasthttp's messages, which are about clients' faults, and name their addresses.
type silence struct{}

func (silence) Printf(string, ...any) {}

func (r redirectServer) shutdown(grace context.Context) error {
	if r.server == nil {
		return nil
	}
	return r.server.ShutdownWithContext(grace)
}

func (r redirectServer) close() {
	if r.listener != nil {
		_ = r.listener.Close() // its server may have closed it
	}
}

// visitPath is the router's own choice, for the paths that it would take as visits on this listener.
func (rt *router) visitPath(sent string) (path string, visit bool) {
	path, inside := rt.within(sent)
	return strings.TrimPrefix(path, "/"), inside && !servedEverywhere(path)
}
