package account

import (
	"cmp"
	"context"
	"errors"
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

// UserFields are values for a user's fields. A nil one is left as it is.
type UserFields struct {
	// Name renames a user who exists.
	Name *string
	// A changed Email unlinks a user who has an OpenID identity, and signs that user out.
	Email    *string
	Role     *Role
	Teams    *[]string
	Disabled *bool
	// Password replaces the user's, and signs them out everywhere.
	Password *string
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

// EditUser changes a user. Disabling one also stops their links, until they are enabled again.
func (s *Service) EditUser(ctx context.Context, actor Actor, name string, f UserFields) (*User, error) {
	u, err := s.editUser(ctx, actor, name, f, nil)
	if err == nil && f.Name != nil {
		err = s.finishRename(ctx, u)
	}
	if err == nil && f.Disabled != nil && s.o.Feed != nil {
		err = s.o.Feed.Sync(ctx)
	}
	return u, err
}

// TryUserEdit returns what EditUser would, and changes nothing.
func (s *Service) TryUserEdit(ctx context.Context, actor Actor, name string, f UserFields) (*User, error) {
	rollBack := fault.New(fault.Conflict, "", "this was a dry run")
	u, err := s.editUser(ctx, actor, name, f, rollBack)
	if errors.Is(err, rollBack) {
		return u, nil
	}
	return nil, err
}

// editUser returns outcome from its transaction if nothing else fails: nil commits, and an error
// rolls back.
func (s *Service) editUser(ctx context.Context, actor Actor, name string, f UserFields, outcome error) (u *User, err error) {
	if err := actor.Need(Administer); err != nil {
		return nil, err
	}
	hash, err := s.hashPassword(ctx, f.Password)
	if err != nil {
		return nil, err
	}
	err = s.change(ctx, func(ctx context.Context, tx Tx) (err error) {
		if u, err = userToEdit(ctx, tx, name, f); err != nil {
			return err
		}
		before := *u
		if hash != "" {
			u.PasswordHash = hash
			u.SecondFactor.forgetGuesses()
		}
		unlinked := u.Subject != "" && f.Email != nil && fold(*f.Email) != u.Email
		if unlinked {
			u.Subject = ""
		}
		if err = f.save(ctx, tx, u); err == nil {
			err = checkDemotion(ctx, tx, actor, &before, u)
		}
		if err == nil && (hash != "" || u.Disabled || unlinked) {
			err = signOut(ctx, tx, u.Name, actor.Session)
		}
		if e := withChanges(actor.Did(audit.UserEdit), before, u); err == nil && len(e.Details) > 0 {
			err = tx.Record(ctx, e)
		}
		if err == nil && f.Name != nil {
			err = s.rename(ctx, tx, actor, u, *f.Name)
		}
		return cmp.Or(err, outcome)
	})
	return u, err
}

// save writes all fields but the password into u, and stores u.
func (f UserFields) save(ctx context.Context, tx Tx, u *User) (err error) {
	if f.Role != nil {
		u.Role = *f.Role
	}
	if f.Disabled != nil {
		u.Disabled = *f.Disabled
	}
	switch {
	case u.Role.Scopes() == 0:
		return fault.Bad("role", "must be admin, member or viewer")
	case u.Name == Operator && u.Role != AdminRole:
		return fault.Bad("role", "the user %q owns what the admin token makes, and must be an admin", Operator)
	case u.Name == Operator && u.Disabled:
		return fault.Bad("disabled", "the user %q owns what the admin token makes; change its password instead", Operator)
	}
	if f.Teams != nil {
		if u.Teams, err = knownTeams(ctx, tx, *f.Teams); err != nil {
			return err
		}
	}
	if f.Email != nil {
		if u.Email, err = freeEmail(ctx, tx, u, *f.Email); err != nil {
			return err
		}
	}
	if u.Role == AdminRole {
		if _, err := revoke(ctx, tx, InvitationKind, "", func(c *Credential) bool { return c.User == "" }); err != nil {
			return err
		}
	}
	return tx.SaveUser(ctx, u)
}

// freeEmail returns the stored form of an e-mail address. It refuses another user's address or
// name, since people sign in with either.
func freeEmail(ctx context.Context, r Reader, u *User, raw string) (string, error) {
	email, err := cleanEmail(raw)
	if email == "" || email == u.Email {
		return email, err
	}
	others, err := usersKnownAs(ctx, r, email)
	for _, other := range others {
		switch {
		case other.Name == u.Name:
		case other.Email == email:
			return "", fault.New(fault.Conflict, "email", "is the address of the user %q", other.Name)
		default:
			return "", fault.New(fault.Conflict, "email", "is the name of another user, who signs in with it; choose another address")
		}
	}
	return email, err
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
