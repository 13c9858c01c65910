package account

import (
	"cmp"
	"context"
	"errors"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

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
