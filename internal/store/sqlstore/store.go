// Package sqlstore opens a database, and joins the stores beside it into one value that satisfies
// every Store interface of the rules. The stores decide nothing that a rule package could.
package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"pith/internal/store/abusestore"
	"pith/internal/store/accountstore"
	"pith/internal/store/archivestore"
	"pith/internal/store/auditstore"
	"pith/internal/store/changefeed"
	"pith/internal/store/checkstore"
	"pith/internal/store/clickstore"
	"pith/internal/store/engine"
	"pith/internal/store/formstore"
	"pith/internal/store/handoverstore"
	"pith/internal/store/limitstore"
	"pith/internal/store/linkstore"
	"pith/internal/store/schema"
	"pith/internal/store/settingstore"
	"pith/internal/store/sqldb"
	"pith/internal/store/webhookstore"
)

// The settings and the counter that the server keeps in the store.
const (
	InstanceSetting = settingstore.InstanceSetting
	OptionsSetting  = settingstore.OptionsSetting
	SecretSetting   = settingstore.SecretSetting
	LinkIDCounter   = settingstore.LinkIDCounter
)

// MinConnections is the fewest connections to a database server that a process can be held to.
const MinConnections = sqldb.MinConnections

// ErrNoDatabase is why Open fails with Options.MustExist.
var ErrNoDatabase = sqldb.ErrNoDatabase

// UnreachableError is why Open fails when the database's server does not answer, so that a later try may succeed.
type UnreachableError struct{ error }

func (e UnreachableError) Unwrap() error { return e.error }

// Usage is how much of one kind of work the database has been given.
type Usage = sqldb.Usage

// Options say which database to open.
type Options struct {
	// Address is the value of --db. It may hold a password, so no error repeats it.
	Address string
	// MustExist refuses to create a database.
	MustExist bool
	Now       func() time.Time
	// Connections bounds the connections to a database server, unless it is 0. The least is MinConnections.
	Connections int
	// NoUpgrade refuses a database of an earlier format, and leaves it as it is.
	NoUpgrade bool
	// Log, if set, is told of an upgrade, and when a purge deletes the upgrade's backup.
	Log     *slog.Logger
	Upgrade UpgradeOptions
	// WrapEngine, if set, lets a test inject faults.
	WrapEngine func(sqldb.Engine) sqldb.Engine
}

// Each part's type is named Store, so embedding them takes aliases.
type (
	accounts   = accountstore.Store
	archives   = archivestore.Store
	audits     = auditstore.Store
	checks     = checkstore.Store
	clicks     = clickstore.Store
	feed       = changefeed.Store
	forms      = formstore.Store
	handOvers  = handoverstore.Store
	limits     = limitstore.Store
	links      = linkstore.Store
	abuseCases = abusestore.Store
	settings   = settingstore.Store
	webhooks   = webhookstore.Store
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	*accounts
	*archives
	*audits
	*checks
	*clicks
	*feed
	*forms
	*handOvers
	*limits
	*links
	*abuseCases
	*settings
	*webhooks

	// DB is for the packages under store, and for tests.
	DB *sqldb.DB
	// Created is set if this process made the schema.
	Created bool
}

// Open connects to the database and brings its schema up to date.
func Open(ctx context.Context, o Options) (*Store, error) {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	store, err := open(ctx, o)
	outdated, ok := errors.AsType[schema.OutdatedError](err)
	if !ok {
		return store, err
	} else if o.NoUpgrade {
		return nil, refusal(outdated)
	}
	if err = upgrade(ctx, o, outdated); err == nil {
		store, err = open(ctx, o)
	}
	if err != nil && ctx.Err() != nil {
		return nil, interruption(ctx, o)
	}
	return store, err
}

func open(ctx context.Context, o Options) (*Store, error) {
	e, err := engine.Choose(o.Address, o.MustExist)
	if err != nil {
		return nil, err
	}
	if o.WrapEngine != nil {
		e = o.WrapEngine(e)
	}
	db := sqldb.Open(ctx, e, o.Now)
	db.Log = o.Log
	db.LimitConnections(o.Connections)
	created, err := schema.Ensure(ctx, db, o.MustExist)
	if err != nil {
		if db.Classify(err) == sqldb.DiskFull {
			err = fmt.Errorf("the database's schema must be created, but its disk is full; free some space and try again: %w", err)
		}
		if kind := db.Classify(err); e.Config().Remote && (kind == sqldb.Disconnected || errors.Is(err, context.DeadlineExceeded)) {
			err = UnreachableError{err}
		}
		return nil, errors.Join(err, db.Close())
	}
	store := &Store{
		accounts: accountstore.New(db), archives: archivestore.New(db), clicks: clickstore.New(db),
		feed: changefeed.New(db), forms: formstore.New(db), limits: limitstore.New(db),
		links: linkstore.New(db), settings: settingstore.New(db), webhooks: webhookstore.New(db),
		abuseCases: abusestore.New(db), audits: auditstore.New(db),
		checks: checkstore.New(db),
		DB:     db, Created: created,
	}
	store.handOvers = handoverstore.New(db, store.links)
	return store, nil
}

// UpgradeBackup returns the path of the copy that an upgrade has left and that a purge would delete, or "".
func (s *Store) UpgradeBackup() string { return s.DB.Engine.UpgradeBackup() }

// Close ends all work and disconnects.
func (s *Store) Close() error { return s.DB.Close() }

// Usage returns the figures since Open: for queries, and for write transactions with their retries.
func (s *Store) Usage() (queries, transactions Usage) { return s.DB.Usage() }
