package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/analytics/conversion"
	"pith/internal/base/limit"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/link/gate"
	"pith/internal/lookup/resolve"
	"pith/internal/store/redis"
	"pith/internal/web/api"
	"pith/internal/web/status"
)

// newStandbyNode returns a Server that has only what a visit needs, all of it from Redis. It shares s's queue of clicks.
func (s *Server) newStandbyNode(ctx context.Context, o Options) (_ *Server, err error) {
	config, err := redis.ParseURL(s.serve.Redis)
	if err != nil {
		return nil, err
	}
	post, err := s.readSignpost(ctx, config)
	if err == nil {
		err = s.openSpool(ctx, post.Instance)
	}
	if err != nil {
		return nil, err
	}
	n := &Server{
		Log: s.Log, core: &core{Options: o, clickIDs: conversion.NewSigner(fixedSecret(post.ClickIDSecret))}, serve: s.serve, proxies: s.proxies, places: s.places,
		redis: redis.New(config, post.Instance), clicks: s.clicks, stopping: s.stopping, vitals: vitals{sampler: status.NewSampler()},
		monitor: monitor{visits: s.monitor.visits, api: s.monitor.api, dashboard: s.monitor.dashboard, probes: s.monitor.probes, access: s.monitor.access},
	}
	if err := n.openStandbyNode(ctx, post, s.replica.readNotes()); err != nil {
		n.redis.Close()
		return nil, err
	}
	return n, nil
}

func (s *Server) openStandbyNode(ctx context.Context, post redis.Signpost, known *resolve.Knowledge) (err error) {
	if s.rules, err = s.LinkOptions.rules(); err != nil {
		return err
	}
	if post.FirstHost != "" {
		s.base = s.base.On(post.FirstHost)
	}
	keys, err := keygen.New(s.LinkOptions.keys(), nil)
	if err != nil {
		return err
	}
	defer keys.Close()
	s.limiter, s.visitors = limit.New(s.redis, s.Now), click.NewVisitors(noDatabase{}, func() *time.Location { return time.UTC })
	if err := errors.Join(s.clickIDs.Refresh(ctx), s.refreshVisitorSecret(ctx)); err != nil {
		return err
	}
	options := s.resolverOptions(keys)
	options.Replica = &resolve.ReplicaOptions{Replica: s.redis.Replica()}
	if s.resolver, err = resolve.StartStandby(ctx, options, known); err != nil {
		return err
	}
	closed := gate.New(noDatabase{}, nil)
	if s.routes, err = s.newLinksRouter(false, closed); err == nil {
		s.routes.classify, s.handler = classify, s.routes.observe()
		s.redirects.router, err = s.newLinksRouter(true, closed)
	}
	if err != nil {
		s.resolver.Close()
	}
	return err
}

// refreshVisitorSecret gives a standby a random secret of its own each day. The shared one is never put in Redis,
// whose snapshots would outlast the day.
func (s *Server) refreshVisitorSecret(ctx context.Context) error {
	return s.visitors.Refresh(ctx, s.Now())
}

// fixedSecret stands in for the settings of a conversion.Signer.
type fixedSecret string

func (f fixedSecret) SettingOr(context.Context, string, string) (string, error) {
	return string(f), nil
}

var errNoDatabase = errors.New(NoDatabaseAnswer)

// noDatabase refuses passwords and limited clicks, whose counts must be exact, and keeps no secret.
type noDatabase struct{}

func (noDatabase) Admit(context.Context, link.Entry) (link.Admission, error) {
	return link.Admission{}, errNoDatabase
}

func (noDatabase) Spenders(context.Context, link.ID, int) ([]link.Spender, error) {
	return nil, errNoDatabase
}

func (noDatabase) UseAllowances(context.Context, []link.Allowance, time.Time) (bool, error) {
	return false, errNoDatabase
}

func (noDatabase) SettleLimit(context.Context, link.ID, time.Time) error    { return errNoDatabase }
func (noDatabase) ReturnAllowances(context.Context, []link.Allowance) error { return errNoDatabase }
func (noDatabase) DestroyVisitorSecrets(context.Context, time.Time) error   { return nil }

func (noDatabase) VisitorSecret(_ context.Context, _ time.Time, proposal click.Secret) (click.Secret, error) {
	return proposal, nil
}

// needsDatabase reports whether a standby must refuse a class of paths.
func (c pathClass) needsDatabase() bool {
	switch c {
	case classVisit, classProbe, classRobots, classSite, classWords, classDocs:
		return false
	}
	return true
}

// answerWithoutDatabase also answers the health check of a standby that cannot redirect, so that it gets no visitors.
func answerWithoutDatabase(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Retry-After", "10")
	if !strings.Contains(r.URL.Path, api.Prefix+"/") {
		plain(w, http.StatusServiceUnavailable, NoDatabaseAnswer)
		return
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(http.StatusServiceUnavailable)
	_ = json.NewEncoder(w).Encode(api.Unavailable(NoDatabaseAnswer + "; try again shortly")) // the client has gone
}
