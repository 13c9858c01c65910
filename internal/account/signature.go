package account

import (
	"context"
	"slices"
	"time"

	"pith/internal/base/fault"
)

// signatureLife is how far a signature's timestamp may be from now, in either direction, as in
// YOURLS.
const signatureLife = 12 * time.Hour

// signers are the tokens that have a SigningKey, as of an epoch.
type signers struct {
	tokens []*Credential
	epoch  uint64
}

// Signed returns the holder of the token that made a signature with the timestamp at. made reports
// whether a secret produced the signature, and is called only for signing tokens.
func (s *Service) Signed(ctx context.Context, at time.Time, made func(secret string) bool, from uint64) (Actor, error) {
	if s.now().Sub(at).Abs() >= signatureLife {
		return Actor{}, fault.New(fault.Unauthorized, "timestamp", "must be within %.0f hours of now", signatureLife.Hours())
	}
	return s.limitGuesses(ctx, from, func() (Actor, error) {
		tokens, err := s.signingTokens(ctx)
		if err != nil {
			return Actor{}, err
		}
		for _, c := range tokens {
			if made(c.SigningKey) {
				return s.actor(ctx, TokenKind, c.Hash)
			}
		}
		return Actor{}, fault.New(fault.Unauthorized, "signature", "is not from a token that was made for signing")
	})
}

func (s *Service) signingTokens(ctx context.Context) ([]*Credential, error) {
	epoch, current := s.epoch()
	if kept := s.signers.Load(); kept != nil && kept.epoch == epoch && current {
		return kept.tokens, nil
	}
	tokens, err := s.read.Credentials(ctx, TokenKind, "")
	if err != nil {
		return nil, err
	}
	tokens = slices.DeleteFunc(tokens, func(c *Credential) bool { return c.SigningKey == "" })
	s.signers.Store(&signers{tokens, epoch})
	return tokens, nil
}
