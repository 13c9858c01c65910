// Package archive exports an instance, or some of its links, to a JSON lines file that any later
// version can restore, on any engine. It also exports links as an nginx map.
package archive

import (
	"context"
	"time"

	"pith/internal/account"
	"pith/internal/account/audit"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/link/abuse"
	"pith/internal/link/qrstyle"
	"pith/internal/link/services"
	"pith/internal/webhook"
)

// Snapshots is how many exports may run at once. Half are reserved for admins, so that other users
// cannot keep an admin waiting.
const Snapshots = 4

// Store is what archives are read from and written to.
type Store interface {
	// Dump reads from one snapshot: the Instance, and then each Row, a link before its dependent
	// rows. The order depends only on the data. A Row is valid only during the callback.
	Dump(ctx context.Context, part Part, instance func(*Instance) error, row func(Row) error) error
	// BeginRestore returns the progress of restoring a file. The first time, it reserves IDs for
	// the file and adds the Opening's Additions, in one transaction.
	BeginRestore(ctx context.Context, o Opening) (Progress, error)
	// RestoreRows writes rows and advances Done to upTo, in one transaction. It skips rows whose
	// link does not exist, and fails with link.ErrKeyTaken if a link's key is already in use. It
	// counts the links in the import's own audit entry.
	RestoreRows(ctx context.Context, p Progress, upTo int64, rows []Row, own ...audit.Entry) error
	// Targets returns, by address, the targets of the addresses that were ever used, without their
	// rules and variants.
	Targets(ctx context.Context, addresses []string) (map[string]*link.Target, error)
	Accounts() account.Reader
}

// Part says what to dump.
type Part struct {
	// Filter is nil for the whole instance. With one, the Instance has only the links' domains and teams.
	Filter *link.Filter
	Now    time.Time
}

// Instance is the data that belongs to no link. It is small enough to hold in memory.
type Instance struct {
	Generator   *Generator
	Domains     []link.Domain
	Hosts       map[link.HostList][]string
	Teams       []string
	Users       []*account.User
	Credentials []*account.Credential
	// Webhooks exclude their deliveries and their delivery status.
	Webhooks []*webhook.Endpoint
	// FirstToken means that the admin token made at the first start has been shown.
	FirstToken bool
	// TimeZone is the instance's time zone, or "" if none was chosen.
	TimeZone string
	// QRStyles are by domain.
	QRStyles map[string]qrstyle.Style
}

// Row is one record of a kind whose number is unbounded, so rows are streamed. Exactly one pointer
// is set.
type Row struct {
	Link      *link.Link
	Tombstone *link.KeyRecord
	Change    *Change
	Visit     *click.Visit
	Second    *Second
	Spender   *link.Spender
	Abuse     *abuse.Case // only in the export of a whole instance
	Rollup    *rollup.Rollup
	Total     *click.Counter // of a domain
	Pending   *click.Click
	Claim     *link.Claim // lets a repeated import find a link whose source row had no key
	// BulkChange and BulkEntry are restored only if the restore is Exact, so the entry's link keeps its ID.
	BulkChange *link.Change
	BulkEntry  *link.ChangeEntry
	// Audit is restored only then too.
	Audit *audit.Entry

	// Scheme is the scheme under which a restored link's main key, or a tombstone, is counted. It
	// is empty if the key is counted already.
	Scheme string
}

// Change is an entry in a link's history, without its After.
type Change struct {
	Link link.ID
	link.Event
}

// Second is the number of visits imported from another service's log for one click.Second.
type Second struct {
	click.Second
	Visits int64
}

// LinkID points at the ID of the row's link. It is nil if the row is about a domain.
func (r Row) LinkID() *link.ID {
	switch {
	case r.Link != nil:
		return &r.Link.ID
	case r.Tombstone != nil:
		return &r.Tombstone.LinkID
	case r.Change != nil:
		return &r.Change.Link
	case r.Visit != nil && r.Visit.Flags&click.Erased == 0:
		return &r.Visit.Link
	case r.Second != nil:
		return &r.Second.Link
	case r.Abuse != nil:
		return &r.Abuse.Link
	case r.Spender != nil:
		return &r.Spender.Link
	case r.Rollup != nil && r.Rollup.Subject > 0:
		return (*link.ID)(&r.Rollup.Subject)
	case r.Pending != nil && !r.Pending.IsMiss():
		return &r.Pending.Link
	case r.Claim != nil:
		return (*link.ID)(&r.Claim.Value)
	}
	return nil
}

// Opening describes a file that is about to be restored.
type Opening struct {
	// File is a digest of the file's bytes.
	File string
	// Whole means that the file is an export of a whole instance.
	Whole bool
	// LinkIDs and VisitIDs are the highest IDs that the file contains or records as used.
	LinkIDs, VisitIDs int64
	// Additions returns what to add to this instance, whose current data is here. The store raises
	// its counters to those of the returned Generator, and adds the key counts.
	Additions func(here *Instance, exact bool) (*Instance, error)
	// Entry is the import's own, for the audit log.
	Entry  audit.Entry
	DryRun bool
}

// Progress is the state of a file's restore. Its JSON form is stored.
type Progress struct {
	File string `json:"-"`
	// Exact means that the file is of a whole instance, and that this instance had never made a
	// link. Otherwise the clicks of each restored link are added to its domain's totals.
	Exact bool `json:"exact"`
	// LinkShift and VisitShift are added to the file's IDs.
	LinkShift  int64 `json:"link_shift"`
	VisitShift int64 `json:"visit_shift"`
	// Done counts the file's rows that have been processed.
	Done int64 `json:"done"`
}

// Options are the dependencies of a Service.
type Options struct {
	Store Store
	Links *services.Links
	Base  weburl.Base
	Now   func() time.Time
}

// Service exports and restores.
type Service struct {
	Options
	// Unserved means that no server has run with Base's host as the first domain's, this process included.
	Unserved bool

	admins, others chan struct{}
}

// NewService returns a Service. It does no I/O.
func NewService(o Options) *Service {
	return &Service{Options: o, admins: make(chan struct{}, Snapshots/2), others: make(chan struct{}, Snapshots/2)}
}
