package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"pith/internal/account"
	"pith/internal/analytics/fold"
	"pith/internal/key/keygen"
	"pith/internal/link/create"
	"pith/internal/store/sqlstore"
	"pith/internal/web/api"
)

// defaultPublicURL is for a database that no server has run on yet.
const defaultPublicURL = "http://127.0.0.1:8080"

// ErrNoDatabase is why OpenLocal fails when it may not create one.
var ErrNoDatabase = sqlstore.ErrNoDatabase

// Local is the API on a database, for whoever can open that database.
type Local struct {
	api        http.Handler
	core       *core
	index      *localIndex
	stopChecks func()
	// ctx ends when the command is interrupted.
	ctx context.Context
}

// OpenLocal opens the database, and never upgrades it. It fills o's LinkOptions with those that the server
// last ran with, and then calls override, which puts back any that the user chose.
func OpenLocal(ctx context.Context, o *Options, mayCreate bool, override func()) (*Local, error) {
	// Stored options may make invalid ones valid, but a new database has none, so do not create one.
	fresh := o.LinkOptions
	fresh.PublicURL = cmp.Or(fresh.PublicURL, defaultPublicURL)
	_, mistake := fresh.rules()
	opening := o.StoreOptions()
	opening.MustExist, opening.NoUpgrade = !mayCreate || mistake != nil, true
	store, err := sqlstore.Open(ctx, opening)
	if mayCreate && errors.Is(err, ErrNoDatabase) {
		return nil, mistake
	} else if err != nil {
		return nil, err
	}
	saved, err := store.Setting(ctx, sqlstore.OptionsSetting)
	if err == nil {
		err = o.overlaySaved(saved)
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	if override(); o.PublicURL == "" {
		o.PublicURL = defaultPublicURL
	}

	c, err := newCore(ctx, *o, store, store)
	if err != nil {
		return nil, err
	}
	index := newLocalIndex(ctx, c)
	if err := c.startServices(ctx, index, create.Limits{}, account.Options{}); err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.archives.Unserved = c.earlierHost == ""
	options := c.apiOptions()
	options.Vitals = c.statusService(nil)
	options.Imports = c.newImporter(context.WithoutCancel(ctx))
	return &Local{api: api.New(options), core: c, index: index, stopChecks: c.checkOnRequest(ctx), ctx: ctx}, nil
}

func (l *Local) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	operator := func(context.Context) (account.Actor, error) { return account.Admin(), nil }
	l.api.ServeHTTP(w, r.WithContext(api.As(r.Context(), operator)))
}

// Created reports whether opening made the database.
func (l *Local) Created() bool { return l.core.store.Created }

// UpgradeBackup returns the path of the backup that a purge would delete, or "".
func (l *Local) UpgradeBackup() string { return l.core.store.UpgradeBackup() }

// Close closes the database. After a purge it first erases the text from the database's files, since
// there may be no server to do so.
func (l *Local) Close() error {
	l.stopChecks()
	if l.core.store.HasPurged() {
		// A server that was killed leaves clicks, with their destinations, in the journal.
		if err := errors.Join(fold.All(l.ctx, l.core.store), l.core.finishPurges(l.ctx)); err != nil {
			l.core.Log.Warn("the change is made, and a server will erase the text that is left in the database's files", "error", err)
		}
	}
	if _, writes := l.core.store.DB.Usage(); writes.Done > 0 {
		_ = l.core.store.RefreshStatistics(l.ctx) // the command's work is done, and a server will try again
	}
	l.index.close()
	return l.core.close()
}

// PlanKeySpace describes the key space of a store that does not exist yet.
func PlanKeySpace(o LinkOptions, links int64) (api.KeySpace, error) {
	keys, err := keygen.New(o.keys(), nil)
	if err != nil {
		return api.KeySpace{}, err
	}
	defer keys.Close()
	return api.ShowKeySpace(keys.SpaceFor(links)), nil
}
