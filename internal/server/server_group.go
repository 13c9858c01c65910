package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"
)

// serverGroup runs net/http and fasthttp servers that stop together.
type serverGroup struct {
	// onFailure is called with the error of a server that stops by itself.
	onFailure func(error)

	shutdowns []func(grace context.Context) error
	// handlers is read-locked by each running handler. Closing a server does not wait for its
	// handlers, and they must end before the database is closed.
	handlers sync.RWMutex
}

// serve starts a net/http server.
func (g *serverGroup) serve(server *http.Server, listener net.Listener) {
	next := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !g.handlers.TryRLock() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		defer g.handlers.RUnlock()
		next.ServeHTTP(w, r)
	})
	g.start(server.Serve, listener, func(grace context.Context) error {
		err := server.Shutdown(grace)
		if err != nil {
			_ = server.Close() // its error would be about the listener, which is closed already
		}
		return err
	})
}

// serveFast starts a fasthttp server.
func (g *serverGroup) serveFast(server *fasthttp.Server, listener net.Listener) {
	next := server.Handler
	server.Handler = func(ctx *fasthttp.RequestCtx) {
		if !g.handlers.TryRLock() {
			ctx.SetStatusCode(http.StatusServiceUnavailable)
			ctx.SetConnectionClose()
			return
		}
		defer g.handlers.RUnlock()
		next(ctx)
	}
	g.start(server.Serve, listener, server.ShutdownWithContext)
}

func (g *serverGroup) start(serve func(net.Listener) error, listener net.Listener, shutdown func(context.Context) error) {
	g.shutdowns = append(g.shutdowns, shutdown)
	go func() {
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			g.onFailure(err)
		}
	}()
}

// shutdown closes the listeners and lets requests finish until grace ends. It reports whether they all did.
func (g *serverGroup) shutdown(grace context.Context) (finished bool) {
	var all errgroup.Group
	for _, shutdown := range g.shutdowns {
		all.Go(func() error { return shutdown(grace) })
	}
	return all.Wait() == nil
}

// wait returns once no handler is running, and lets no other start.
func (g *serverGroup) wait() { g.handlers.Lock() }

// abort cuts off all requests, and waits for their handlers.
func (g *serverGroup) abort() {
	noGrace, cancel := context.WithCancel(context.Background())
	cancel()
	g.shutdown(noGrace)
	g.wait()
}
