package account

import (
	"context"
	"fmt"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/base/limit"
)

// Client is Authenticate for the APIs of other shorteners, the only ones that take adopted secrets.
// Those may be short, so wrong ones are counted. from is a keyed hash of the client's network.
func (s *Service) Client(ctx context.Context, token string, from uint64) (Actor, error) {
	if token == "" || strings.HasPrefix(token, tokenPrefix) || s.provisioned(token) {
		actor, err := s.Authenticate(ctx, token)
		actor.From = from
		return actor, err
	}
	return s.guess(ctx, from, func() (Actor, error) { return s.actor(ctx, TokenKind, hashOf(token)) })
}

// guess runs try unless the address has been wrong too often. An address's tries take turns, so
// that concurrent ones cannot pass the limit, and right ones cost it nothing.
func (s *Service) guess(ctx context.Context, from uint64, try func() (Actor, error)) (Actor, error) {
	turn := &s.guessing[from%uint64(len(s.guessing))]
	turn.Lock()
	defer turn.Unlock()
	quota := limit.Quota{Name: fmt.Sprintf("token-from:%x", from), Rate: s.o.SignInLimit.Times(crowd)}
	if !quota.Off() {
		if wait := s.o.Limiter.Wait(quota); wait > 0 {
			return Actor{}, limit.Refusal("wrong tokens", wait)
		}
	}
	actor, err := try()
	if fault.Is(err, fault.Unauthorized) {
		s.o.Limiter.Take(context.WithoutCancel(ctx), 1, quota)
	}
	actor.From = from
	return actor, err
}

// Password returns the user whose password it is, for one request, under the limits on signing in.
func (s *Service) Password(ctx context.Context, login, password string, from uint64) (Actor, error) {
	u, err := s.verify(ctx, fold(login), password, from)
	if err != nil {
		return Actor{}, err
	}
	if u.Disabled {
		return Actor{}, errDisabled
	}
	actor := u.actor()
	actor.From = from
	return actor, nil
}

// Email returns the actor's own address, which may be empty.
func (s *Service) Email(ctx context.Context, actor Actor) (string, error) {
	if err := actor.Need(known); err != nil {
		return "", err
	}
	u, err := Owner(ctx, s.read, actor.Owner)
	if u == nil {
		return "", err
	}
	return u.Email, err
}
