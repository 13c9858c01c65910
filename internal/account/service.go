package account

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"pith/internal/account/passhash"
	"pith/internal/base/limit"
)

// Reader reads accounts. What does not exist is nil.
type Reader interface {
	User(ctx context.Context, name string) (*User, error)
	UserByEmail(ctx context.Context, email string) (*User, error)
	UserBySubject(ctx context.Context, subject string) (*User, error)
	// Users returns all, by name.
	Users(ctx context.Context) ([]*User, error)
	// Teams returns all, by name.
	Teams(ctx context.Context) ([]string, error)
	Credential(ctx context.Context, hash Hash) (*Credential, error)
	// Credentials returns those of a kind, oldest first: one user's, or everyone's for "".
	Credentials(ctx context.Context, kind Kind, user string) ([]*Credential, error)
}

// Tx changes accounts, all or nothing.
type Tx interface {
	Reader
	SaveUser(ctx context.Context, u *User) error
	AddTeam(ctx context.Context, name string) error
	// RemoveTeam reports false, and does nothing, while a link that is not deleted is shared with it.
	// Deleted links lose it.
	RemoveTeam(ctx context.Context, name string) (bool, error)
	AddCredential(ctx context.Context, c *Credential) error
	RemoveCredential(ctx context.Context, hash Hash) error
	// Once reports true the first time that it is called with a name.
	Once(ctx context.Context, name string) (bool, error)
}

// Store keeps accounts.
type Store interface {
	Accounts() Reader
	// ChangeAccounts runs change, perhaps more than once, while no other runs in any process, and
	// announces it in the change feed.
	ChangeAccounts(ctx context.Context, change func(context.Context, Tx) error) error
	NoteUses(ctx context.Context, uses map[Hash]time.Time) error
}

// Feed tells a process that others have changed accounts.
type Feed interface {
	// AccountsEpoch rises with every change. current is false unless it takes in all those that are a second old.
	AccountsEpoch() (epoch uint64, current bool)
	Sync(ctx context.Context) error
}

// Options are the parts and settings of a Service.
type Options struct {
	Store Store
	// Feed is nil in a process that checks no secrets.
	Feed Feed
	// KnownDomain returns the stored form of a domain's name.
	KnownDomain func(ctx context.Context, name string) (string, error)
	// AdminToken is accepted, unless it is empty, besides the stored ones.
	AdminToken     string
	AllowAnonymous bool
	Limiter        *limit.Limiter
	SignInLimit    limit.Rate
	Newcomers      Newcomers
	Now            func() time.Time
}

// Service applies the rules for accounts.
type Service struct {
	o      Options
	read   Reader
	hasher passhash.Slots
	// lookups bounds the connections that unknown secrets can take from redirects.
	lookups chan struct{}
	// changes counts this process's own, which hold before the feed brings them.
	changes atomic.Uint64
	signers atomic.Pointer[signers]
	setUp   atomic.Pointer[setUpState]
	// guessing is shared out among addresses by their hash.
	guessing [256]sync.Mutex

	mu      sync.Mutex
	checked map[Hash]*checked
	uses    map[Hash]time.Time
}

// NewService returns a Service. It does no I/O.
func NewService(o Options) *Service {
	return &Service{
		o: o, read: o.Store.Accounts(), hasher: passhash.NewSlots(), lookups: make(chan struct{}, 2),
		checked: map[Hash]*checked{}, uses: map[Hash]time.Time{},
	}
}

func (s *Service) now() time.Time { return s.o.Now().UTC().Truncate(time.Microsecond) }

// epoch is the Feed's, with this process's own changes.
func (s *Service) epoch() (epoch uint64, current bool) {
	epoch, current = s.o.Feed.AccountsEpoch()
	return epoch + s.changes.Load(), current
}

func (s *Service) change(ctx context.Context, change func(context.Context, Tx) error) error {
	defer s.changes.Add(1)
	return s.o.Store.ChangeAccounts(ctx, change)
}
