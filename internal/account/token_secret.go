package account

import (
	"context"
	"strings"

	"pith/internal/base/fault"
)

const (
	// tokenPrefix starts every token that Pith makes, and no adopted one.
	tokenPrefix = "pith_"
	// minAdopted is the length of a YOURLS token.
	minAdopted = 10
	maxAdopted = 255
)

// applySecret sets the adopted secret if n has one, and keeps the secret readable if n asks for a
// signing token.
func (token *Issued) applySecret(actor Actor, n NewToken) error {
	if n.Secret != "" {
		// Admins only: the error for a duplicate would tell a member which secrets are in use.
		if err := actor.Need(Administer); err != nil {
			return err
		}
		switch {
		case len(n.Secret) < minAdopted || len(n.Secret) > maxAdopted:
			return fault.Bad("secret", "must have from %d to %d characters", minAdopted, maxAdopted)
		case !fitsHeader(n.Secret):
			return fault.Bad("secret", "must be printable ASCII without spaces")
		case strings.HasPrefix(n.Secret, tokenPrefix):
			return fault.Bad("secret", "cannot start with %s, which marks the tokens that Pith makes", tokenPrefix)
		}
		token.Secret, token.Hash = n.Secret, hashOf(n.Secret)
	}
	if n.Signing {
		if token.Scopes&Administer != 0 {
			return fault.Bad("signing", "cannot go with the scope admin, since the secret is stored as it is")
		}
		token.SigningKey = token.Secret
	}
	return nil
}

func fitsHeader(secret string) bool {
	return !strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' })
}

func (s *Service) refuseTaken(ctx context.Context, tx Tx, token Issued) error {
	other, err := tx.Credential(ctx, token.Hash)
	if other != nil || token.Secret == s.o.AdminToken {
		return fault.New(fault.Conflict, "secret", "is in use already")
	}
	return err
}
