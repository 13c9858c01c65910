package account

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

const (
	// SharePath is followed by a share's secret, in the path of its report.
	SharePath = "/-/shared/"
	// maxShares is for each user.
	maxShares = 1000
)

// ShareTerms say what a share shows. Their JSON form is stored, and exported.
type ShareTerms struct {
	// Links selects the links, in a form that package sharing defines.
	Links json.RawMessage `json:"links"`
	// AnyOwner is set if the maker could see every owner's links. Otherwise a promotion of the maker
	// would publish links that nobody chose to share.
	AnyOwner bool `json:"any_owner,omitempty"`
	// Token is the ID of the token that made the share, if one did. The share ends with that token.
	Token string `json:"token,omitempty"`
}

// NewShare is a request for a share.
type NewShare struct {
	Name      string
	Links     json.RawMessage
	ExpiresAt time.Time
}

// AddShare makes a secret that lets anyone read a report with the actor's rights.
func (s *Service) AddShare(ctx context.Context, actor Actor, n NewShare) (share Issued, err error) {
	if err := actor.Need(Write); err != nil {
		return share, err
	}
	share = s.issue(ShareKind, actor.Owner, 0)
	share.Scopes, share.Domain, share.ExpiresAt = Read, actor.Domain, n.ExpiresAt.UTC().Truncate(time.Microsecond)
	share.Terms = &ShareTerms{Links: n.Links, AnyOwner: actor.Reach() == nil, Token: actor.Token}
	if share.Expired(s.now()) {
		return share, fault.Bad("expires_at", "must be in the future")
	}
	if n.Name != "" {
		if share.Name, err = cleanLabel("name", n.Name); err != nil {
			return share, err
		}
	}
	return share, s.change(ctx, func(ctx context.Context, tx Tx) error {
		if u, err := Owner(ctx, tx, share.User); u == nil || err != nil {
			return cmp.Or(err, errNoSession) // the user has just been removed or renamed
		}
		if err := share.endWithToken(ctx, tx); err != nil {
			return err
		}
		held, err := tx.Credentials(ctx, ShareKind, actor.Owner)
		if err != nil {
			return err
		} else if len(held) >= maxShares {
			return fault.New(fault.Conflict, "", "a user can have at most %d shares; end one first", maxShares)
		}
		if err := tx.AddCredential(ctx, share.Credential); err != nil {
			return err
		}
		return recordOn(ctx, tx, actor.Did(audit.ShareAdd), share.Credential)
	})
}

// endWithToken keeps a share from outliving the token that makes it.
func (c *Credential) endWithToken(ctx context.Context, tx Tx) error {
	if c.Terms.Token == "" {
		return nil
	}
	tokens, err := tx.Credentials(ctx, TokenKind, c.User)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(tokens, func(token *Credential) bool { return token.ID == c.Terms.Token })
	if i < 0 {
		return notValid(TokenKind)
	}
	if end := tokens[i].ExpiresAt; !end.IsZero() && !c.Expired(end) {
		c.ExpiresAt = end
	}
	return nil
}

// coversShare reports whether a share is within the domain that the actor is restricted to.
func (a Actor) coversShare(c *Credential) bool {
	return a.Domain == nil || c.Domain != nil && *c.Domain == *a.Domain
}

// Shares returns the actor's shares or, for an admin, everyone's. It leaves out those that have expired.
func (s *Service) Shares(ctx context.Context, actor Actor) ([]*Credential, error) {
	if err := actor.Need(Read); err != nil {
		return nil, err
	}
	all, err := s.read.Credentials(ctx, ShareKind, actor.ownOrAll())
	return slices.DeleteFunc(all, func(c *Credential) bool { return c.Expired(s.now()) || !actor.coversShare(c) }), err
}

// EndShare ends a share: at once on this node, and within a second on the others. A person who has
// become a viewer can still end theirs.
func (s *Service) EndShare(ctx context.Context, actor Actor, id string) error {
	if err := actor.Need(Write); err != nil && actor.Session == "" {
		return err
	}
	return s.change(ctx, func(ctx context.Context, tx Tx) error {
		share, err := revokeOne(ctx, tx, ShareKind, actor.ownOrAll(), func(c *Credential) bool { return c.ID == id && actor.coversShare(c) })
		if share == nil || err != nil {
			return cmp.Or[error](err, fault.New(fault.NotFound, "", "there is no share with the ID %.12q", id))
		}
		return recordOn(ctx, tx, actor.Did(audit.ShareEnd), share)
	})
}

// OpenShare returns the share that has a secret, and an actor who can read what its maker can now, and
// no more than the maker could at first. It returns an Unauthorized fault if there is no such share.
func (s *Service) OpenShare(ctx context.Context, secret string) (*Credential, Actor, error) {
	c, err := s.valid(ctx, ShareKind, hashOf(secret))
	if err != nil {
		return nil, Actor{}, err
	}
	return c.Credential, c.readerFor(c.holder), nil
}

// ShareReader returns the actor that OpenShare would, even while the share's maker is disabled.
func (s *Service) ShareReader(ctx context.Context, c *Credential) (Actor, error) {
	maker, err := Owner(ctx, s.read, c.User)
	if maker == nil {
		return Actor{}, err
	}
	return c.readerFor(maker), err
}

func (c *Credential) readerFor(maker *User) Actor {
	reader := maker.actor()
	reader.Domain, reader.Scopes = c.Domain, reader.Scopes&Read
	if !c.Terms.AnyOwner {
		reader.Role = MemberRole
	}
	return reader
}
