package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"pith/internal/base/delay"
	"pith/internal/store/sqlstore"
)

const (
	// upgradeLogEvery spaces the log's lines about an upgrade's progress.
	upgradeLogEvery = 5 * time.Second
	// upgradeConnections are answered at once on each listener during an upgrade.
	upgradeConnections = 1000
)

// StoreOptions says how to open the database. It logs an upgrade's progress, unless the caller shows it.
func (o Options) StoreOptions() sqlstore.Options {
	if logged := time.Now(); o.Upgrade.Progress == nil {
		o.Upgrade.Progress = func(p sqlstore.Progress) {
			if !p.Ended && time.Since(logged) >= upgradeLogEvery {
				logged = time.Now()
				o.Log.Info("still upgrading the database", "step", fmt.Sprintf("%d/%d", p.Step, p.Steps), "about", p.About, "done", p.Done, "rows", p.Rows)
			}
		}
	}
	return sqlstore.Options{Address: o.DB, Now: o.Now, Log: o.Log, Upgrade: o.Upgrade, WrapEngine: o.Wires.WrapEngine}
}

// Migrated is what Migrate has done, besides an upgrade, which it logs.
type Migrated struct {
	// Created is set if there was no database before.
	Created bool
	// Spread lists the tables that were distributed.
	Spread []string
}

// Migrate brings the database's schema up to date and, if asked, spreads its tables over a Citus cluster.
func Migrate(ctx context.Context, o Options, distribute bool) (done Migrated, err error) {
	store, err := sqlstore.Open(ctx, o.StoreOptions())
	if err != nil {
		return done, err
	}
	if done.Created = store.Created; distribute {
		done.Spread, err = store.Distribute(ctx)
	}
	return done, errors.Join(err, store.Close())
}

// PlanMigration returns what Migrate would do, and changes nothing.
func PlanMigration(ctx context.Context, o Options) (sqlstore.UpgradePlan, error) {
	return sqlstore.PlanUpgrade(ctx, o.StoreOptions())
}

// openStore opens the database. During an upgrade it answers on the listeners, so that a health check does
// not have the process killed, and visitors are told to come back. Automatic certificates are in the
// database, so with --acme only plain HTTP is answered.
func (s *Server) openStore(ctx context.Context, o Options) (*sqlstore.Store, error) {
	var interim sync.WaitGroup
	upgraded, end := context.WithCancel(context.WithoutCancel(ctx))
	defer interim.Wait()
	defer end()
	answer := sync.OnceFunc(func() {
		s.stopStandby() // Redis was not filled from a database of this format
		for _, l := range s.visitorListeners() {
			if !s.serve.ACME || l == s.https.plain {
				interim.Go(func() { s.serveDuringUpgrade(upgraded, l) })
			}
		}
	})
	options := o.StoreOptions()
	options.Connections = s.serve.DBConnections
	show := options.Upgrade.Progress
	options.Upgrade.Progress = func(p sqlstore.Progress) {
		answer()
		show(p)
	}
	return sqlstore.Open(ctx, options)
}

// serveDuringUpgrade serves until ctx ends, and leaves the listener open.
func (s *Server) serveDuringUpgrade(ctx context.Context, l net.Listener) {
	lent := lentListener{l.(trackedListener).Listener.(*net.TCPListener)}
	server := &http.Server{
		Handler: http.HandlerFunc(answerDuringUpgrade), MaxHeaderBytes: maxHeader, ErrorLog: log.New(io.Discard, "", 0),
		ReadTimeout: s.serve.HeaderTimeout, WriteTimeout: s.serve.HeaderTimeout,
	}
	limited := netutil.LimitListener(lent, upgradeConnections)
	server.SetKeepAlivesEnabled(false)
	stop := context.AfterFunc(ctx, func() {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = server.Shutdown(grace), server.Close()
	})
	defer stop()
	// The real server takes the listener over, and reports any fault that it has.
	if s.https.files != nil && l != s.https.plain {
		server.TLSConfig = s.https.files.TLSConfig()
		_ = server.ServeTLS(limited, "", "")
	} else {
		_ = server.Serve(limited)
	}
	_ = lent.SetDeadline(time.Time{})
}

// lentListener is closed by interrupting Accept, so that it can be used again.
type lentListener struct{ *net.TCPListener }

func (l lentListener) Close() error { return l.SetDeadline(time.Unix(1, 0)) }

func answerDuringUpgrade(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if strings.HasSuffix(r.URL.Path, healthPath) {
		fmt.Fprintln(w, "ok")
		return
	}
	w.Header().Set("Retry-After", "10")
	http.Error(w, "the database is being upgraded; try again shortly", http.StatusServiceUnavailable)
}

// watchFormat calls fail if a later Pith upgrades the database, which this one must then leave alone.
func (s *Server) watchFormat(ctx context.Context, fail func(error)) {
	for delay.For(ctx, pollEvery) == nil {
		look, cancel := context.WithTimeout(ctx, probeTimeout)
		err := s.store.CheckFormat(look)
		if cancel(); err != nil {
			fail(err)
			return
		}
	}
}
