package account

import (
	"context"
	"crypto/subtle"
	"maps"
	"strings"
	"time"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

const (
	maxCached = 50_000
	// usePrecision is how far a credential's UsedAt may lag.
	usePrecision = time.Minute
)

var errNoToken error = fault.New(fault.Unauthorized, "", "send a token in the header Authorization: Bearer TOKEN")

// notValid is the error for every wrong secret of a kind.
func notValid(kind Kind) error { return fault.New(fault.Unauthorized, "", "the %s is not valid", kind) }

// cachedCredential is a credential and its holder, as of an accounts epoch.
type cachedCredential struct {
	*Credential
	holder *User
	epoch  uint64
}

// Authenticate returns a token's holder, or an Unauthorized fault.
func (s *Service) Authenticate(ctx context.Context, token string) (Actor, error) {
	switch {
	case token == "":
		return Actor{}, errNoToken
	case s.isAdminToken(token):
		actor := Admin()
		actor.Via = audit.ViaAdminToken
		return actor, nil
	case !strings.HasPrefix(token, tokenPrefix):
		return Actor{}, notValid(TokenKind) // an adopted secret must go through Client, which limits guesses
	}
	return s.actor(ctx, TokenKind, hashOf(token))
}

func (s *Service) isAdminToken(token string) bool {
	hash, admin := hashOf(token), hashOf(s.o.AdminToken)
	return subtle.ConstantTimeCompare(hash[:], admin[:]) == 1
}

// AnonymousActor returns the actor for a request with no token, or an Unauthorized fault.
func (s *Service) AnonymousActor() (Actor, error) {
	if !s.o.AllowAnonymous {
		return Actor{}, errNoToken
	}
	return Anonymous(), nil
}

// valid returns a credential that may be used now, and notes the use. Otherwise it returns an Unauthorized fault.
func (s *Service) valid(ctx context.Context, kind Kind, hash Hash) (*cachedCredential, error) {
	c, err := s.check(ctx, hash)
	switch now := s.now(); {
	case err != nil:
		return nil, err
	case c == nil || c.Kind != kind:
		return nil, notValid(kind)
	case c.Expired(now):
		return nil, fault.New(fault.Unauthorized, "", "the %s has expired", kind)
	case c.holder.Disabled:
		return nil, errDisabled
	default:
		s.noteUse(c.Credential, now)
	}
	return c, nil
}

func (s *Service) actor(ctx context.Context, kind Kind, hash Hash) (Actor, error) {
	c, err := s.valid(ctx, kind, hash)
	if err != nil {
		return Actor{}, err
	}
	a := c.holder.actor()
	a.Domain = c.Domain
	if kind == SessionKind {
		a.Session, a.Via = c.ID, audit.ViaSession
	} else {
		a.Token, a.TokenName, a.Scopes, a.Via = c.ID, c.Name, a.Scopes&c.Scopes.implied(), audit.ViaToken
	}
	return a, nil
}

// check returns the credential for a hash, or nil. It caches each one that it finds until accounts
// next change.
func (s *Service) check(ctx context.Context, hash Hash) (*cachedCredential, error) {
	epoch, current := s.epoch()
	s.mu.Lock()
	c := s.cache[hash]
	s.mu.Unlock()
	if c != nil && c.epoch == epoch && current {
		return c, nil
	}

	done, err := s.awaitLookup(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	credential, err := s.read.Credential(ctx, hash)
	if credential == nil || err != nil {
		return nil, err
	}
	holder, err := Owner(ctx, s.read, credential.User)
	if holder == nil || err != nil {
		return nil, err
	}
	c = &cachedCredential{credential, holder, epoch}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.cache) >= maxCached {
		clear(s.cache)
	}
	s.cache[hash] = c
	return c, nil
}

// awaitLookup waits for a slot in s.lookups. Call it before any read that an unauthenticated caller
// can trigger without limit.
func (s *Service) awaitLookup(ctx context.Context) (done func(), err error) {
	select {
	case s.lookups <- struct{}{}:
		return func() { <-s.lookups }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(10 * time.Second):
		return nil, fault.New(fault.Unavailable, "", "too many secrets are being checked; try again shortly")
	}
}

func (s *Service) noteUse(c *Credential, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(c.UsedAt) >= usePrecision {
		c.UsedAt, s.uses[c.Hash] = now, now
	}
}

// FlushUses stores when credentials were last used. It makes no query if there are no new uses.
func (s *Service) FlushUses(ctx context.Context) error {
	s.mu.Lock()
	uses := maps.Clone(s.uses)
	s.mu.Unlock()
	if len(uses) == 0 {
		return nil
	}
	if err := s.o.Store.NoteUses(ctx, uses); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.uses, func(hash Hash, at time.Time) bool { return uses[hash].Equal(at) })
	return nil
}
