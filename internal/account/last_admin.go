package account

import (
	"context"
	"slices"

	"pith/internal/base/fault"
)

func (u *User) isEnabledAdmin() bool { return u.Role == AdminRole && !u.Disabled }

// isLastAdmin reports whether u is an admin whom no other could replace. An admin who is only invited cannot
// sign in yet, and so does not replace one who can.
func isLastAdmin(ctx context.Context, r Reader, u *User) (bool, error) {
	if !u.isEnabledAdmin() {
		return false, nil
	}
	users, err := r.Users(ctx)
	return !slices.ContainsFunc(users, func(other *User) bool {
		return other.Name != u.Name && other.isEnabledAdmin() && (!other.Invited() || u.Invited())
	}), err
}

func refuseLastAdmin(ctx context.Context, r Reader, u *User) error {
	if last, err := isLastAdmin(ctx, r, u); err != nil || !last {
		return err
	}
	return fault.New(fault.Conflict, "", "%q is the last admin; make someone else an admin first, and wait until they have accepted their invitation", u.Name)
}

// checkDemotion refuses an edit from before to u that demotes or disables the actor or the last admin.
// The operator may do the latter, to shut out a stolen account, and can undo it without signing in.
func checkDemotion(ctx context.Context, r Reader, actor Actor, before, u *User) error {
	switch {
	case u.isEnabledAdmin() || actor.Owner == Operator:
		return nil
	case u.Name == actor.Owner && u.Disabled:
		return fault.Bad("disabled", "you cannot disable yourself; ask another admin")
	case u.Name == actor.Owner:
		return fault.Bad("role", "you cannot give up being an admin; ask another one")
	}
	return refuseLastAdmin(ctx, r, before)
}
