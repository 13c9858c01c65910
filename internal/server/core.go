package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"pith/internal/account"
	"pith/internal/account/auditlog"
	"pith/internal/analytics/conversion"
	"pith/internal/analytics/reports"
	"pith/internal/analytics/sharing"
	"pith/internal/analytics/timezone"
	"pith/internal/base/outbound"
	"pith/internal/base/weburl"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/link/abuse"
	"pith/internal/link/create"
	"pith/internal/link/health"
	"pith/internal/link/services"
	"pith/internal/store/sqlstore"
	"pith/internal/transfer/archive"
	"pith/internal/transfer/export"
	"pith/internal/transfer/importer"
	"pith/internal/web/api"
	"pith/internal/webhook"
)

// rules are LinkOptions that have been checked.
type rules struct {
	base, home weburl.Base // of the first domain's short links, and of the dashboard and the API
	urls       *weburl.Policy
	reachable  outbound.Ranges
}

func (o LinkOptions) rules() (r rules, err error) {
	if r.base, err = weburl.ParseBase(o.PublicURL); err != nil {
		return r, fmt.Errorf("--public-url: %w", err)
	}
	if r.home, err = weburl.ParseBase(cmp.Or(o.DashboardURL, o.PublicURL)); err != nil {
		return r, fmt.Errorf("--dashboard-url: %w", err)
	} else if r.home.Path() != r.base.Path() {
		return r, fmt.Errorf("--dashboard-url must end in the base path of --public-url, which is %q", r.base.Path())
	}
	if r.urls, err = weburl.NewPolicy(o.AllowScheme); err != nil {
		return r, fmt.Errorf("--allow-scheme: %w", err)
	}
	if r.reachable, err = outbound.ParseRanges(o.OutboundAllow); err != nil {
		return r, fmt.Errorf("--outbound-allow: %w", err)
	}
	if o.RecycleAfter < 0 {
		return r, errors.New("--recycle-after cannot be negative")
	}
	return r, errors.Join(
		within("--check-pause", o.CheckPause, 0, health.MaxPause), within("--broken-after", o.BrokenAfter, 0, maxCheckSpan), o.keys().Validate(),
	)
}

// core is what the service and a local command have in common.
type core struct {
	Options
	rules
	store    *sqlstore.Store
	keys     *keygen.Generator
	ids      *keygen.Sequence
	links    *services.Links
	accounts *account.Service
	shares   sharing.Service
	abuse    *abuse.Service
	archives *archive.Service
	client   *outbound.Client
	webhooks *webhook.Service
	checks   *health.Service
	timeZone *timezone.Setting
	clickIDs *conversion.Signer

	// earlierHost is the first domain's public name before this start, or "".
	// publicDomain is the stored name of the domain that answers at --public-url.
	earlierHost, publicDomain string
}

// newCore takes over store, and closes it if it fails.
func newCore(ctx context.Context, o Options, store *sqlstore.Store, leaser keygen.Leaser) (_ *core, err error) {
	c := &core{Options: o, store: store, ids: keygen.NewSequence(store, sqlstore.LinkIDCounter, 1), timeZone: timezone.New(store)}
	c.clickIDs = conversion.NewSigner(store)
	defer func() {
		if err != nil {
			err = errors.Join(err, c.close())
		}
	}()
	if c.rules, err = o.rules(); err != nil {
		return nil, err
	}
	if err = c.nameFirstDomain(ctx); err != nil {
		return nil, err
	}
	keys := o.keys()
	if keys.CounterSecret == "" && !o.OwnSecret {
		if keys.CounterSecret, err = store.SettingOr(ctx, sqlstore.SecretSetting, rand.Text()); err != nil {
			return nil, err
		}
	}
	if c.keys, err = keygen.New(keys, leaser); err != nil {
		return nil, err
	}
	return c, nil
}

// startServices takes the options in which the service and a local command differ.
func (c *core) startServices(ctx context.Context, index link.Index, limits create.Limits, accounts account.Options) error {
	c.links = services.New(services.Options{
		Store: c.store, Index: index, Keys: c.keys, IDs: c.ids, URLs: c.urls, Base: c.base, RecycleAfter: c.RecycleAfter, Now: c.Now,
		People: c.store.Accounts(), Limits: limits, Home: c.home,
	})
	accounts.Store, accounts.KnownDomain, accounts.Now = c.store, c.links.KnownDomain, c.Now
	c.accounts = account.NewService(accounts)
	c.shares = sharing.Service{Accounts: c.accounts, Links: c.links}
	c.links.WatchTags(c.shares.WatchTag)
	c.abuse = abuse.New(abuse.Options{Store: c.store, Links: c.links, Accounts: c.accounts, Now: c.Now})
	c.archives = archive.NewService(archive.Options{Store: c.store, Links: c.links, Base: c.base, Now: c.Now})
	c.startWebhooks()
	c.startChecks(index)
	if err := c.timeZone.Refresh(ctx); err != nil {
		c.Log.Warn("counting daily visitors in UTC for now", "error", err)
	}
	return c.links.RefreshKeyCounts(ctx)
}

func (c *core) apiOptions() api.Options {
	reporter := reports.Service{Records: c.store, Now: c.Now}
	log := auditlog.Service{Store: c.store, Base: c.base, Log: c.Log}
	return api.Options{
		Links: c.links, Accounts: c.accounts, Webhooks: c.webhooks, Checks: c.checks, Reports: reporter, TimeZone: c.timeZone,
		Abuse:       c.abuse,
		Conversions: conversion.Service{Signer: c.clickIDs, Links: c.links.Finder, Store: c.store, Now: c.Now},
		Shares:      c.shares,
		Exports:     export.Exporter{Links: c.links, Archives: c.archives, Reports: reporter, Audit: log, Base: c.base},
		Audit:       log,
		Base:        c.base, Home: c.home, Version: c.Version, Log: c.Log,
	}
}

func (c *core) close() error {
	if c.keys != nil {
		c.keys.Close()
	}
	if c.client != nil {
		c.client.Close()
	}
	c.ids.Close()
	return c.store.Close()
}

// newImporter returns an importer whose imports end when stopping does.
func (c *core) newImporter(stopping context.Context) *importer.Importer {
	return importer.NewImporter(importer.Parts{Links: c.links, Visits: c.store, Archives: c.archives, Base: c.base, Now: c.Now, Stopping: stopping})
}
