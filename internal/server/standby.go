package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"

	"pith/internal/base/delay"
	"pith/internal/base/fault"
	"pith/internal/store/sqlstore"
)

// ErrStopped is why Open fails when its context ends while it is waiting for the database.
var ErrStopped = errors.New("stopped before the database answered")

// standby answers on a server's listeners until the database does. It has no store, so nothing can reach a
// database whose schema has not been checked.
type standby struct {
	group *serverGroup
	// node redirects from Redis. It is nil until Redis is known to be current, and all visits get 503 meanwhile.
	node    *Server
	refusal string // the last reason for that
	stopJob func()
}

// awaitDatabase serves from Redis until connect succeeds. Run ends the standby once the real listeners answer.
func (s *Server) awaitDatabase(ctx context.Context, o Options, cause error) error {
	s.Log.Error("cannot reach the database: links redirect from Redis until it answers, and all else gets 503", "error", cause)
	for first := true; ; first = false {
		if err := s.updateStandby(ctx, o); err != nil {
			return err
		}
		if first {
			s.Log.Info("serving without the database", "listen", s.Addr().String(), "public_url", o.PublicURL, "version", o.Version)
		}
		if delay.For(ctx, pollEvery/2) != nil {
			break
		}
		err := s.connect(ctx, o)
		if err == nil {
			s.Log.Info("the database answers again")
			return nil
		}
		_ = s.disconnect() // err says more
		s.outbox, s.redis, s.resolver, s.core = nil, nil, nil, nil
		if ctx.Err() != nil {
			break
		} else if !isUnreachable(err) && !fault.Is(err, fault.Unavailable) {
			return err
		}
	}
	return ErrStopped
}

func isUnreachable(err error) bool {
	_, unreachable := errors.AsType[sqlstore.UnreachableError](err)
	return unreachable
}

// updateStandby starts to answer, and to redirect if it can.
func (s *Server) updateStandby(ctx context.Context, o Options) error {
	if s.standby == nil {
		s.standby = &standby{stopJob: func() {}}
	}
	b := s.standby
	if b.node != nil {
		return nil
	}
	node, err := s.newStandbyNode(ctx, o)
	if err != nil && err.Error() != b.refusal && ctx.Err() == nil {
		b.refusal = err.Error()
		s.Log.Error("cannot redirect from Redis, so visits get 503", "error", err)
	}
	if node == nil && b.group != nil {
		return nil
	}
	earlier := b.group
	b.node, b.group = node, &serverGroup{onFailure: func(err error) { s.Log.Error("a listener has failed", "error", err) }}
	if node != nil {
		b.stopJob = s.startStandbyJob(ctx, node)
		s.Log.Info("redirecting from Redis")
	}
	err = s.serveStandby(b.group, node)
	s.endGroup(earlier)
	return err
}

func (s *Server) serveStandby(group *serverGroup, node *Server) error {
	for _, l := range s.visitorListeners() {
		shared, err := duplicate(l)
		if err != nil {
			return err
		}
		secure := s.tlsConfig()
		if l == s.https.plain {
			secure = nil
		}
		switch {
		case node == nil:
			group.serve(shared, s.newHTTPServer(http.HandlerFunc(answerWithoutDatabase), secure), nil)
		case l == s.https.plain:
			group.serve(shared, s.newHTTPServer(http.HandlerFunc(node.redirectToHTTPS), nil), nil)
		case l == s.listener:
			group.serve(shared, s.newHTTPServer(node.handler, secure), node.routes)
		default:
			group.serve(shared, s.newHTTPServer(node.redirects.router.observe(), secure), node.redirects.router)
		}
	}
	return nil
}

// duplicate returns another listener on l's socket. Closing it leaves the port open, so no visitor is refused.
func duplicate(l net.Listener) (net.Listener, error) {
	file, err := l.(trackedListener).Listener.(*net.TCPListener).File()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	shared, err := net.FileListener(file)
	return trackedListener{shared}, err
}

func (s *Server) startStandbyJob(ctx context.Context, node *Server) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var job sync.WaitGroup
	job.Go(func() {
		node.repeat(ctx, "spooling clicks", flushEvery, func(ctx context.Context) error {
			node.vitals.sampler.Refill()
			if file := s.monitor.file; file != nil {
				_ = file.Reopen() // the real job reports a failure
			}
			return errors.Join(node.clicks.Flush(ctx), node.refreshVisitorSecret(ctx))
		})
	})
	return func() {
		cancel()
		job.Wait()
	}
}

// endGroup lets the requests under way finish. group may be nil.
func (s *Server) endGroup(group *serverGroup) {
	if group == nil {
		return
	}
	grace, cancel := context.WithTimeout(context.Background(), s.serve.ShutdownTimeout)
	defer cancel()
	group.shutdown(grace)
	group.wait()
}

// stopStandby leaves the standby's last clicks in s.clicks. It does nothing if there is no standby.
func (s *Server) stopStandby() {
	b := s.standby
	if b == nil {
		return
	}
	s.standby = nil
	s.endGroup(b.group)
	if b.stopJob(); b.node != nil {
		b.node.resolver.Close()
		b.node.redis.Close()
	}
}
