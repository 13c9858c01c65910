// Package archive writes an instance, or some of its links, to a file that any later version reads
// back, on any engine. It also writes the nginx map.
package archive

import (
	"context"
	"time"

	"pith/internal/account"
	"pith/internal/analytics/click"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/link/services"
	"pith/internal/webhook"
)

// Snapshots is how many exports may run at once: half of them admins', so that nobody else can keep
// an admin waiting.
const Snapshots = 4

// Store is what archives are read from and written to.
type Store interface {
	// Dump reads from one snapshot: the Instance, and then each Row, a link before what belongs to it.
	// The order depends only on the data. Rows are good only during the call.
	Dump(ctx context.Context, part Part, instance func(*Instance) error, row func(Row) error) error
	// BeginRestore returns how far a file has come. The first time, it sets IDs aside for the file
	// and adds the Opening's Additions, in one transaction.
	BeginRestore(ctx context.Context, o Opening) (Progress, error)
	// RestoreRows writes rows, and moves Done on to upTo, in one transaction. It leaves out those
	// whose link does not exist, and fails with link.ErrKeyTaken if a link's key does.
	RestoreRows(ctx context.Context, p Progress, upTo int64, rows []Row) error
	// Targets returns, by address, those of the keys that were ever used, without their rules and variants.
	Targets(ctx context.Context, addresses []string) (map[string]*link.Target, error)
	Accounts() account.Reader
}

// Part says what to dump.
type Part struct {
	// Filter is nil for the whole instance. With one, the Instance has only the links' domains and teams.
	Filter *link.Filter
	Now    time.Time
}

// Instance is all that belongs to no link. It is small enough to hold in memory.
type Instance struct {
	Generator   *Generator
	Domains     []link.Domain
	Hosts       map[link.HostList][]string
	Teams       []string
	Users       []*account.User
	Credentials []*account.Credential
	// Webhooks come without their deliveries, and without how they have been doing.
	Webhooks []*webhook.Endpoint
	// FirstToken means that the token of the first start has been shown.
	FirstToken bool
}

// Row is one thing that a store holds any number of. One of its pointers is set.
type Row struct {
	Link      *link.Link
	Tombstone *link.KeyRecord
	Change    *Change
	Visit     *click.Visit
	Second    *Second
	Rollup    *click.Rollup
	Total     *click.Counter // of a domain
	Pending   *click.Click
	Claim     *link.Claim // by which an import finds a link with no key of its own again

	// Scheme is what a restored link's main key, or a tombstone, is counted as, if it is
	// not counted already.
	Scheme string
}

// Change is an entry in a link's history, without its After.
type Change struct {
	Link link.ID
	link.Event
}

// Second says how many visits of another service's log have come in for it.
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
	case r.Visit != nil:
		return &r.Visit.Link
	case r.Second != nil:
		return &r.Second.Link
	case r.Rollup != nil && r.Rollup.Subject >= 0:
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
	// File is a digest of its bytes.
	File string
	// Whole means that it is of a whole instance.
	Whole bool
	// LinkIDs and VisitIDs are the highest that it has, or has used up.
	LinkIDs, VisitIDs int64
	// Additions returns what to add to an instance that has here. The Generator's counters are raised
	// to those given, and its key counts added.
	Additions func(here *Instance, exact bool) *Instance
	DryRun    bool
}

// Progress is where the restoring of a file stands. Its JSON form is stored.
type Progress struct {
	File string `json:"-"`
	// Exact means that the file is of a whole instance, and that this one had never made a link.
	// Otherwise the clicks of each link that comes in are added to its domain's.
	Exact bool `json:"exact"`
	// LinkShift and VisitShift are added to the file's IDs.
	LinkShift  int64 `json:"link_shift"`
	VisitShift int64 `json:"visit_shift"`
	// Done counts the file's rows that have been dealt with.
	Done int64 `json:"done"`
}

// Options are the parts of a Service.
type Options struct {
	Store Store
	Links *services.Links
	Base  weburl.Base
	Now   func() time.Time
}

// Service exports and restores.
type Service struct {
	Options
	admins, others chan struct{}
}

// NewService returns a Service. It does no I/O.
func NewService(o Options) *Service {
	return &Service{Options: o, admins: make(chan struct{}, Snapshots/2), others: make(chan struct{}, Snapshots/2)}
}
