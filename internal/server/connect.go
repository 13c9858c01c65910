package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"pith/internal/analytics/click"
	"pith/internal/base/fault"
	"pith/internal/store/sqlstore"
)

func (s *Server) open(ctx context.Context, o Options) error {
	if _, err := o.rules(); err != nil {
		return err
	}
	if err := s.openMonitor(); err != nil {
		return err
	}
	if !s.serve.holdsAll() {
		return s.connect(ctx, o)
	}
	if err := os.MkdirAll(s.serve.SpoolDir, 0o700); err != nil {
		return fmt.Errorf("--spool-dir: %w", err)
	}
	err := s.connect(ctx, o)
	if isUnreachable(err) && !s.serve.ACME { // automatic certificates are in the database
		return s.awaitDatabase(ctx, o, err)
	}
	return err
}

// connect opens the database and all that depends on it. If it fails, it may be called again after disconnect.
func (s *Server) connect(ctx context.Context, o Options) error {
	store, err := s.openStore(ctx, o)
	if err != nil {
		return err
	}
	o.OwnSecret = o.CounterSecret != ""
	leaser, err := s.openCluster(ctx, o, store)
	if err != nil {
		return errors.Join(err, store.Close())
	}
	if s.core, err = newCore(ctx, o, store, leaser); err != nil {
		return err
	}
	if err := s.startResolver(ctx); err != nil {
		return err
	}
	if err := s.startAccounts(ctx); err != nil {
		return err
	}
	if err := s.openQueue(ctx); err != nil {
		return err
	}
	s.visitors = click.NewVisitors(store, s.timeZone.Zone)
	if err := s.visitors.Refresh(ctx, o.Now()); err != nil {
		s.Log.Warn("cannot store the visitors' secret yet", "error", err)
	}
	if err := s.clickIDs.Refresh(ctx); err != nil {
		s.Log.Warn("cannot store the secret of click IDs yet, so links that track conversions add none", "error", err)
	}
	s.openOutbound(ctx)
	s.openVitals()
	if s.routes, err = s.newRouter(); err != nil {
		return err
	}
	if s.redirects.listener != nil {
		if s.redirects.router, err = s.newLinksRouter(true, s.newGate()); err != nil {
			return err
		}
	}
	s.handler = s.routes.observe()

	saved, err := json.Marshal(o.LinkOptions)
	if err == nil {
		err = s.notePublicURL(ctx)
	}
	if err == nil {
		err = store.SetSetting(ctx, sqlstore.OptionsSetting, string(saved))
	}
	if err == nil {
		err = s.prepareFirstStart(ctx)
	}
	if fault.Is(err, fault.Unavailable) {
		// On a full disk, redirects matter more than these.
		s.Log.Warn("starting without storing the options for local commands, or a link to set up with", "error", err)
		return nil
	}
	return err
}

// disconnect undoes as much as connect has done.
func (s *Server) disconnect() error {
	if s.outbox != nil {
		s.outbox.Close()
	}
	if s.redis != nil {
		defer s.redis.Close()
	}
	if s.resolver != nil {
		s.resolver.Close()
	}
	if s.core == nil {
		return nil
	}
	return s.close()
}
