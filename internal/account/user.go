package account

import (
	"context"
	"strings"
	"time"

	"pith/internal/account/audit"
	"pith/internal/account/passhash"
	"pith/internal/base/fault"
)

const (
	maxUsers     = 20_000
	maxUserTeams = 32
)

var errDisabled error = fault.New(fault.Unauthorized, "", "this account has been disabled; ask an admin")

// User is a person's account. Links and keys name their owner, so a name can pass to someone
// else only after a HandOver.
type User struct {
	// ID never changes, and is never given to another user.
	ID    audit.UserID
	Name  string
	Email string
	Role  Role
	Teams []string
	// Disabled stops the user's sessions, tokens and links.
	Disabled     bool
	PasswordHash string
	// SecondFactor is nil unless the password needs a one-time code too.
	SecondFactor *SecondFactor
	// Subject is who the user is at the OpenID provider, once they have signed in there.
	Subject   string
	CreatedAt time.Time
	// Language is that of their dashboard, or "" for their browser's.
	Language string
}

// Invited reports whether the user has neither a password nor an OpenID identity yet.
func (u *User) Invited() bool { return u.PasswordHash == "" && u.Subject == "" }

// actor returns an Actor with all the rights of the user's role.
func (u *User) actor() Actor {
	return Actor{Owner: u.Name, Role: u.Role, Teams: u.Teams, Scopes: u.Role.Scopes(), UserID: u.AuditID(), Language: u.Language}
}

// Owner returns the user with a name, in any case, or nil. The Operator always exists.
func Owner(ctx context.Context, r Reader, name string) (*User, error) {
	if name = fold(name); !userName.MatchString(name) {
		return nil, nil
	}
	u, err := r.User(ctx, name)
	if u == nil && name == Operator {
		u = &User{Name: Operator, Role: AdminRole}
	}
	return u, err
}

func existing(ctx context.Context, r Reader, name string) (*User, error) {
	u, err := Owner(ctx, r, name)
	if err == nil && (u == nil || u.CreatedAt.IsZero()) {
		err = fault.New(fault.NotFound, "", "there is no user %.70q", name)
	}
	return u, err
}

// Users returns every user, by name.
func (s *Service) Users(ctx context.Context, actor Actor) ([]*User, error) {
	if err := actor.Need(Administer); err != nil {
		return nil, err
	}
	return s.read.Users(ctx)
}

// User returns a user to an admin, or to themselves.
func (s *Service) User(ctx context.Context, actor Actor, name string) (*User, error) {
	if actor.Session == "" || name != actor.Owner {
		if err := actor.Need(Administer); err != nil {
			return nil, err
		}
	}
	return existing(ctx, s.read, name)
}

// AddUser makes a user, by default a member. Without a password, they also get an invitation.
func (s *Service) AddUser(ctx context.Context, actor Actor, name string, f UserFields) (u *User, invitation Issued, err error) {
	if err := actor.Need(Administer); err != nil {
		return nil, invitation, err
	}
	if name, err = cleanName(name); err != nil {
		return nil, invitation, err
	}
	hash, err := s.hashPassword(ctx, f.Password)
	if err != nil {
		return nil, invitation, err
	}
	if hash == "" {
		invitation = s.issue(InvitationKind, name, invitationLife)
	}
	err = s.change(ctx, func(ctx context.Context, tx Tx) error {
		u = &User{Name: name, Role: MemberRole, PasswordHash: hash}
		if err := s.insertUser(ctx, tx, u, f); err != nil {
			return err
		}
		if err := tx.Record(ctx, withChanges(actor.Did(audit.UserAdd), User{}, u)); err != nil || hash != "" {
			return err
		}
		return tx.AddCredential(ctx, invitation.Credential)
	})
	return u, invitation, err
}

// insertUser stores a new user.
func (s *Service) insertUser(ctx context.Context, tx Tx, u *User, f UserFields) error {
	if err := checkFreeName(ctx, tx, &User{}, u.Name); err != nil {
		return err
	}
	users, err := tx.Users(ctx)
	switch {
	case err != nil:
		return err
	case len(users) >= maxUsers:
		return fault.Bad("name", "an instance can have at most %d users", maxUsers)
	}
	u.CreatedAt = s.now()
	return f.save(ctx, tx, u)
}

// insertSelf stores a new user whom no admin has added.
func (s *Service) insertSelf(ctx context.Context, tx Tx, u *User, via audit.Via) error {
	if err := s.insertUser(ctx, tx, u, UserFields{}); err != nil {
		return err
	}
	return tx.Record(ctx, withChanges(u.did(audit.UserAdd, via), User{}, u))
}

// usersKnownAs returns the user whose name is login, and then the user whose e-mail address is
// login. Such a clash is refused today, so two users can match only in an older database or an
// export.
func usersKnownAs(ctx context.Context, r Reader, login string) (users []*User, err error) {
	named, err := Owner(ctx, r, login)
	if named != nil {
		users = append(users, named)
	}
	if err != nil || !strings.Contains(login, "@") || !isLine(login) {
		return users, err
	}
	addressed, err := r.UserByEmail(ctx, login)
	if addressed != nil && addressed.Name != login {
		users = append(users, addressed)
	}
	return users, err
}

// hashPassword returns "" for nil.
func (s *Service) hashPassword(ctx context.Context, password *string) (hash string, err error) {
	if password == nil {
		return "", nil
	}
	if err := checkPassword(*password); err != nil {
		return "", err
	}
	err = s.hasher.Do(ctx, func() { hash = passhash.Hash(*password) })
	return hash, err
}
