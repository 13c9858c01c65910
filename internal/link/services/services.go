// Package services wires the operations on links together. The APIs, the dashboard, the CLI and
// imports all call these, so they cannot disagree about a rule.
package services

import (
	"cmp"
	"context"
	"time"

	"pith/internal/account"
	"pith/internal/account/passhash"
	"pith/internal/base/weburl"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/link/apply"
	"pith/internal/link/bulk"
	"pith/internal/link/create"
	"pith/internal/link/domains"
	"pith/internal/link/edit"
	"pith/internal/link/find"
	"pith/internal/link/history"
	"pith/internal/link/keyrights"
	"pith/internal/link/keyspace"
	"pith/internal/link/linkimport"
	"pith/internal/link/policy"
	"pith/internal/link/qrstyle"
)

// Store is all that the operations need of the database.
type Store interface {
	apply.Store
	bulk.Store
	create.Store
	domains.Store
	edit.Store
	find.Store
	history.Store
	keyrights.Store
	keyspace.Store
	linkimport.Store
	policy.Store
	qrstyle.Store
}

// Options are the parts and settings of Links.
type Options struct {
	Store  Store
	Index  link.Index
	People account.Reader
	Limits create.Limits
	Keys   *keygen.Generator
	IDs    *keygen.Sequence
	URLs   *weburl.Policy
	// Base is the prefix of short URLs, and Home that of the dashboard.
	Base, Home weburl.Base
	// RecycleAfter is how long a generated key must have been dead to be used again; 0 is never.
	RecycleAfter time.Duration
	Now          func() time.Time
}

// Links holds one service from each package. Handlers call their methods through it, as in links.Create.
type Links struct {
	*create.Creator      // Create, CreateOne, CreateUnder, Existing, Headroom
	*find.Finder         // Get, List, Browse, Totals, Tags, FilterFor, Directory, Near
	*edit.Editor         // Edit, Delete
	*bulk.Changer        // Bulk, RenameTag, DeleteTag
	*apply.Applier       // Apply
	*history.Versions    // History, Restore, RecentChanges, Undo
	*linkimport.Importer // PlanImport, NewCommitter
	*domains.Registry    // Domains, AddDomain, StoppedByDomain, EditDomain, RemoveDomain, HostOf
	*policy.Manager      // Hosts, EditHosts, StoppedByHosts, StoppedByDisabling
	*keyrights.Checker   // DeletedKeys, RefuseCapture
	*keyspace.Counter    // KeySpace, RefreshKeyCounts
	*qrstyle.Styles      // QRStyle, EditQRStyle, ReadLogo

	index link.Index
}

// New returns the services. It does no I/O.
func New(o Options) *Links {
	store, index := o.Store, o.Index
	now := func() time.Time { return link.StoredTime(o.Now()) }
	validator := &link.Validator{Index: index, People: o.People, URLs: o.URLs, Base: o.Base, Hasher: passhash.NewSlots()}

	s := &Links{index: index}
	s.Counter = &keyspace.Counter{Options: keyspace.Options{Store: store, Keys: o.Keys}}
	s.Manager = &policy.Manager{Options: policy.Options{Store: store, Index: index, Now: now}}
	s.Registry = domains.New(domains.Options{Store: store, Index: index, Validator: validator, Base: o.Base})
	s.Styles = qrstyle.New(store, s.Registry)
	s.Checker = &keyrights.Checker{Options: keyrights.Options{Store: store, Index: index, Domains: s.Registry, Keys: o.Keys, Home: o.Home}}
	s.Finder = &find.Finder{Options: find.Options{Store: store, Index: index, Domains: s.Registry, Base: o.Base, Now: now}}
	s.Editor = &edit.Editor{Options: edit.Options{Store: store, Index: index, Validator: validator, Finder: s.Finder, KeyRights: s.Checker, Now: now}}
	s.Versions = &history.Versions{Options: history.Options{Store: store, Validator: validator, Finder: s.Finder, Editor: s.Editor, Home: o.Home, Now: now}}
	s.Changer = &bulk.Changer{Options: bulk.Options{
		Store: store, Index: index, Validator: validator, Finder: s.Finder, Editor: s.Editor, Now: now,
	}}
	s.Creator = create.New(create.Options{
		Store: store, Index: index, Validator: validator, Domains: s.Registry, KeyRights: s.Checker, Editor: s.Editor,
		Keys: o.Keys, IDs: o.IDs, Limits: o.Limits, RecycleAfter: o.RecycleAfter, Now: now,
	})
	s.Applier = &apply.Applier{Options: apply.Options{Store: store, Creator: s.Creator, Editor: s.Editor, Finder: s.Finder, Now: now}}
	s.Importer = &linkimport.Importer{Options: linkimport.Options{
		Store: store, Index: index, Validator: validator, Creator: s.Creator, Editor: s.Editor, Now: now,
	}}
	return s
}

// WatchTags has w told when a tag is renamed or removed. Call it before any operation.
func (s *Links) WatchTags(w link.TagWatch) { s.Changer.TagWatch, s.Versions.TagWatch = w, w }

// CatchUp makes this process see what was written straight to the store, as the import of an archive does.
func (s *Links) CatchUp(ctx context.Context) error {
	return cmp.Or(s.index.Sync(ctx), s.RefreshKeyCounts(ctx))
}
