package link

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"pith/internal/account"
	"pith/internal/account/passhash"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/key/keygen"
	"pith/internal/key/keytext"
)

// Options are the parts and settings of a Service.
type Options struct {
	Store  Store
	Index  Index
	People account.Reader
	Limits Limits
	Keys   *keygen.Generator
	IDs    *keygen.Sequence
	URLs   *weburl.Policy
	Base   weburl.Base
	// RecycleAfter is how long a generated key must have been dead to be used again; 0 is never.
	RecycleAfter time.Duration
	Now          func() time.Time
}

// Service applies the rules for links.
type Service struct {
	store        Store
	index        Index
	validator    *Validator
	limits       Limits
	keys         *keygen.Generator
	ids          *keygen.Sequence
	urls         *weburl.Policy
	base         weburl.Base
	host         string // of the default domain
	recycleAfter time.Duration
	clock        func() time.Time
	// recycling admits one creation at a time to the oldest keys, which all would otherwise race for.
	recycling chan struct{}
}

// NewService returns a Service. It does no I/O.
func NewService(o Options) *Service {
	return &Service{
		store: o.Store, index: o.Index, keys: o.Keys, ids: o.IDs, urls: o.URLs, base: o.Base, host: o.Base.Host(),
		limits: o.Limits, validator: &Validator{Index: o.Index, People: o.People, URLs: o.URLs, Base: o.Base, Hasher: passhash.NewSlots()},
		recycleAfter: o.RecycleAfter, clock: o.Now, recycling: make(chan struct{}, 1),
	}
}

// now is the time at the precision that the store keeps.
func (s *Service) now() time.Time { return StoredTime(s.clock()) }

// Ref names a link.
type Ref struct {
	// Name is an exact key or alias, or idPrefix and an ID.
	Name   string
	Domain string
}

const idPrefix = "id:"

// Ref names the link by its ID.
func (id ID) Ref() Ref { return Ref{Name: idPrefix + id.String()} }

func (r Ref) notFound() error {
	return fault.New(fault.NotFound, "", "there is no link %.140q", r.Name)
}

func (r Ref) deleted(takenDown bool) error {
	if takenDown {
		return fault.New(fault.NotFound, "", "the link %.140q was deleted: an admin took it down", r.Name)
	}
	return fault.New(fault.NotFound, "", "the link %.140q was deleted", r.Name)
}

// which says whether a deleted link will do.
type which bool

const (
	undeleted which = false
	orDeleted which = true
)

// Get returns a link that has not been deleted.
func (s *Service) Get(ctx context.Context, actor account.Actor, ref Ref) (*Link, error) {
	return s.find(ctx, actor, account.Read, ref, undeleted)
}

// find treats a link that the actor may not see as one that does not exist.
func (s *Service) find(ctx context.Context, actor account.Actor, need account.Scope, ref Ref, which which) (*Link, error) {
	if err := actor.Need(need); err != nil {
		return nil, err
	}
	id, err := s.idOf(ctx, actor, ref, which)
	if err != nil {
		return nil, err
	}
	l, err := s.store.Link(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case l == nil || !reaches(actor, l):
		return nil, ref.notFound()
	case l.Deleted() && which == undeleted:
		return nil, ref.deleted(l.TakenDown)
	}
	return l, s.mark(ctx, l)
}

func (s *Service) idOf(ctx context.Context, actor account.Actor, ref Ref, which which) (ID, error) {
	if digits, ok := strings.CutPrefix(ref.Name, idPrefix); ok {
		id, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return 0, ref.notFound()
		}
		return ID(id), nil
	}
	domain, err := s.DomainFor(ctx, actor, ref.Domain)
	if err != nil {
		return 0, err
	}
	key := norm.NFC.String(ref.Name)
	if !keytext.Storable(key) {
		return 0, ref.notFound()
	}
	t, err := s.store.Target(ctx, Address(domain, key))
	switch {
	case err != nil:
		return 0, err
	case t == nil:
		return 0, ref.notFound()
	case t.Deleted && which == undeleted && actor.Reaches(t.Owner, "", domain):
		return 0, ref.deleted(t.TakenDown())
	case t.Deleted && which == undeleted:
		return 0, ref.notFound()
	}
	return t.LinkID, nil
}

// KeyIn returns the key of l that ref names, or else its main one.
func (r Ref) KeyIn(l *Link) string {
	if key := norm.NFC.String(r.Name); slices.Contains(l.Aliases, key) {
		return key
	}
	return l.Key
}
