package account

import (
	"context"
	"slices"
	"time"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

const (
	invitationLife = 7 * 24 * time.Hour
	// JoinPath is followed by an invitation's secret.
	JoinPath = "/-/join/"
)

var errNoInvitation error = fault.New(fault.NotFound, "", "this link has been used, has been replaced or has expired; ask an admin for a new one")

func hasAdmin(ctx context.Context, r Reader) (bool, error) {
	users, err := r.Users(ctx)
	return slices.ContainsFunc(users, func(u *User) bool { return u.Role == AdminRole }), err
}

// setUpState says whether there is an admin, as of an epoch.
type setUpState struct {
	needed bool
	epoch  uint64
}

// NeedsSetUp reports whether no user is an admin yet. Unauthenticated requests call it, so the
// answer is cached until accounts change.
func (s *Service) NeedsSetUp(ctx context.Context) (bool, error) {
	epoch, _ := s.epoch()
	if kept := s.setUp.Load(); kept != nil && kept.epoch == epoch {
		return kept.needed, nil
	}
	done, err := s.awaitLookup(ctx)
	if err != nil {
		return false, err
	}
	defer done()
	has, err := hasAdmin(ctx, s.read)
	if err != nil {
		return false, err
	}
	s.setUp.Store(&setUpState{!has, epoch})
	return !has, nil
}

// SetUp returns the secret of an invitation to create the first admin, or "" if an admin exists.
// All such invitations become invalid once an admin exists.
func (s *Service) SetUp(ctx context.Context) (string, error) {
	if has, err := hasAdmin(ctx, s.read); has || err != nil {
		return "", err
	}
	invitation := s.issue(InvitationKind, "", invitationLife)
	return invitation.Secret, s.change(ctx, func(ctx context.Context, tx Tx) error { return tx.AddCredential(ctx, invitation.Credential) })
}

// Invite makes a one-time link at which a user chooses a new password. It replaces any earlier one.
func (s *Service) Invite(ctx context.Context, actor Actor, name string) (invitation Issued, err error) {
	if err := actor.Need(Administer); err != nil {
		return invitation, err
	}
	invitation = s.issue(InvitationKind, fold(name), invitationLife)
	return invitation, s.change(ctx, func(ctx context.Context, tx Tx) error {
		u, err := existing(ctx, tx, name)
		if err != nil {
			return err
		} else if u.Disabled {
			return fault.New(fault.Conflict, "", "%q is disabled; enable the user first", u.Name)
		}
		if err := revokeAll(ctx, tx, u.Name, InvitationKind); err != nil {
			return err
		}
		u.SecondFactor.forgetGuesses()
		if err := tx.SaveSecondFactor(ctx, u); err != nil {
			return err
		}
		if err := tx.AddCredential(ctx, invitation.Credential); err != nil {
			return err
		}
		return tx.Record(ctx, actor.Did(audit.UserInvite).About(u.AuditID()))
	})
}

// Invitee returns the user whom an invitation is for, or nil if it is for creating the first admin.
// It does not consume the invitation, so a chat app's link preview cannot use it up.
func (s *Service) Invitee(ctx context.Context, secret string) (*User, error) {
	done, err := s.awaitLookup(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	return s.invitee(ctx, s.read, secret)
}

func (s *Service) invitee(ctx context.Context, r Reader, secret string) (*User, error) {
	c, err := r.Credential(ctx, hashOf(secret))
	switch {
	case err != nil:
		return nil, err
	case c == nil || c.Kind != InvitationKind || c.Expired(s.now()):
		return nil, errNoInvitation
	case c.User != "":
		return existing(ctx, r, c.User)
	}
	has, err := hasAdmin(ctx, r)
	if has {
		err = errNoInvitation
	}
	return nil, err
}

// Join consumes an invitation to set a password, and starts a session. name is for the first admin
// only, and p for a user with a second factor.
func (s *Service) Join(ctx context.Context, secret, name, password string, p Proof) (session Issued, err error) {
	// Check the invitation first, so that only its holder can cause an expensive password hash.
	invitee, err := s.Invitee(ctx, secret)
	if err == nil && invitee == nil {
		name, err = cleanName(name)
	}
	if err != nil {
		return session, err
	}
	hash, err := s.hashPassword(ctx, &password)
	if err != nil {
		return session, err
	}
	find := func(ctx context.Context, tx Tx) (*User, error) { return s.invitee(ctx, tx, secret) }
	err = s.changeWithCode(ctx, p, find, func(ctx context.Context, tx Tx, u *User) (err error) {
		if u == nil {
			u = &User{Name: name, Role: AdminRole}
			err = s.insertSelf(ctx, tx, u, audit.ViaInvitation)
		}
		if err == nil {
			err = setPassword(ctx, tx, u, hash, "")
		}
		if err == nil {
			err = tx.Record(ctx, u.did(audit.UserPassword, audit.ViaInvitation))
		}
		if err == nil {
			session, err = s.startSession(ctx, tx, u, audit.ViaInvitation)
		}
		return err
	})
	return session, err
}
