package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"pith/internal/base/fault"
)

// Phrase names the kind in a message.
func (k Kind) Phrase() *fault.Phrase {
	switch k {
	case TokenKind:
		return fault.Phrasef("token")
	case SessionKind:
		return fault.Phrasef("session")
	case InvitationKind:
		return fault.Phrasef("invitation")
	case ShareKind:
		return fault.Phrasef("share")
	}
	return fault.Verbatim(string(k))
}

// Hash is the SHA-256 of a secret. Secrets are long and random, so a slow hash would add nothing.
type Hash [sha256.Size]byte

func hashOf(secret string) Hash { return sha256.Sum256([]byte(secret)) }

// Kind is the purpose of a secret.
type Kind string

// The kinds.
const (
	TokenKind      Kind = "token"
	SessionKind    Kind = "session"
	InvitationKind Kind = "invitation"
	ShareKind      Kind = "share"
)

// Credential is the stored record of a secret.
type Credential struct {
	Hash Hash
	ID   string
	Kind Kind
	// User is empty in an invitation to make the first admin.
	User      string
	Name      string
	Scopes    Scope
	Domain    *string
	CreatedAt time.Time
	ExpiresAt time.Time // zero: never
	UsedAt    time.Time
	// SigningKey is the secret itself, in a token that was made for signing, and otherwise empty.
	SigningKey string
	// Terms are set in a share, and otherwise nil.
	Terms *ShareTerms
	// Device is set only in a session.
	Device Device
}

// Issued is a new credential with its secret, which cannot be retrieved later.
type Issued struct {
	*Credential
	Secret string
}

func (s *Service) issue(kind Kind, user string, life time.Duration) Issued {
	secret := strings.ToLower(rand.Text())
	if kind == TokenKind {
		secret = tokenPrefix + secret
	}
	c := &Credential{Hash: hashOf(secret), ID: strings.ToLower(rand.Text()[:12]), Kind: kind, User: user, CreatedAt: s.now()}
	if life > 0 {
		c.ExpiresAt = c.CreatedAt.Add(life)
	}
	return Issued{c, secret}
}

// Expired reports whether the credential has expired at now.
func (c *Credential) Expired(now time.Time) bool {
	return !c.ExpiresAt.IsZero() && !now.Before(c.ExpiresAt)
}

// revoke removes the user's credentials of a kind for which selected is true, and returns their
// number.
func revoke(ctx context.Context, tx Tx, kind Kind, user string, selected func(*Credential) bool) (n int, err error) {
	all, err := tx.Credentials(ctx, kind, user)
	for _, c := range all {
		if err == nil && selected(c) {
			n, err = n+1, tx.RemoveCredential(ctx, c.Hash)
		}
	}
	return n, err
}

// revokeAll removes all the user's credentials of some kinds.
func revokeAll(ctx context.Context, tx Tx, user string, kinds ...Kind) error {
	for _, kind := range kinds {
		if _, err := revoke(ctx, tx, kind, user, func(*Credential) bool { return true }); err != nil {
			return err
		}
	}
	return nil
}

// revokeOne is revoke for the first such credential, which it returns. That is nil if there is none.
func revokeOne(ctx context.Context, tx Tx, kind Kind, user string, selected func(*Credential) bool) (*Credential, error) {
	all, err := tx.Credentials(ctx, kind, user)
	i := slices.IndexFunc(all, selected)
	if i < 0 {
		return nil, err
	}
	return all[i], tx.RemoveCredential(ctx, all[i].Hash)
}

// signOut ends all of a user's sessions except keep, and revokes their invitations.
func signOut(ctx context.Context, tx Tx, user, keep string) (err error) {
	for _, kind := range []Kind{SessionKind, InvitationKind} {
		if err == nil {
			_, err = revoke(ctx, tx, kind, user, func(c *Credential) bool { return c.ID != keep })
		}
	}
	return err
}
