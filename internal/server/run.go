package server

import (
	"context"
	"errors"
	"net/http"

	"pith/internal/base/yield"
)

// Run serves until ctx ends. Then it finishes the requests under way, stores every click, and
// closes the database.
func (s *Server) Run(ctx context.Context) error {
	failed := make(chan error, 4) // room for each listener that can report to it, and for watchFormat
	fail := func(err error) { failed <- err }
	// The requests of --listen and --redirect-listen get time to finish. The other listeners keep
	// answering meanwhile, and are then cut off: a scrape or a redirect to HTTPS loses nothing.
	public, plainHTTP := &serverGroup{onFailure: fail}, &serverGroup{onFailure: fail}
	secure := s.tlsConfig()
	if rs := &s.replica; rs.spool != nil {
		rs.spool.Attach(s.store)
		rs.attached = true
	}
	s.announce(ctx, s.vitals.member.Answer)
	stopJobs := s.startJobs(yield.With(context.WithoutCancel(ctx), s.store.DB.Yielder()))
	stopMaintenance := s.startMaintenance(ctx, fail)
	monitoring := s.serveMetrics()
	public.serve(s.listener, s.newHTTPServer(s.handler, secure), s.routes)
	if s.https.plain != nil {
		plainHTTP.serve(s.https.plain, s.newHTTPServer(http.HandlerFunc(s.redirectToHTTPS), nil), nil)
	}
	s.serveRedirects(public, secure)
	s.stopStandby()
	s.Log.Info("serving", "listen", s.Addr().String(), "public_url", s.URL(), "version", s.Version)
	if addr := s.RedirectAddr(); addr != nil {
		s.Log.Info("serving short links only", "redirect_listen", addr.String())
	}

	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.Log.Info("stopping")
	s.beginStop()
	stopMaintenance()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.serve.ShutdownTimeout)
	defer cancel()
	if !public.shutdown(grace) {
		s.Log.Warn("cutting off the requests that outlasted --shutdown-timeout")
	}
	plainHTTP.abort()
	public.wait()
	monitoring.abort()
	stopJobs()
	s.announce(ctx, s.vitals.member.Leave)
	return errors.Join(err, s.drainClicks(context.WithoutCancel(ctx)), s.closeSpool(context.WithoutCancel(ctx)), s.release())
}

func (s *Server) release() error {
	s.https.close()
	s.redirects.close()
	s.closeMonitor()
	defer s.places.Close()
	return s.disconnect()
}
