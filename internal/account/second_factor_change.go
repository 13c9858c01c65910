package account

import (
	"context"
	"slices"
	"time"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

// freshSignIn is how long after signing in a user can change their second factor without another code.
// Otherwise someone who got in with their last recovery code could not set up a new phone.
const freshSignIn = 15 * time.Minute

var errNoFactor error = fault.New(fault.Conflict, "", "the second factor is off; set it up first")

// SignedInLately reports whether the actor can change their second factor with the password alone.
func (s *Service) SignedInLately(ctx context.Context, actor Actor) (bool, error) {
	sessions, err := s.read.Credentials(ctx, SessionKind, actor.Owner)
	return slices.ContainsFunc(sessions, func(c *Credential) bool { return c.ID == actor.Session && s.now().Sub(c.CreatedAt) < freshSignIn }), err
}

// changeOwnFactor runs change once a signed-in person has proved who they are again.
func (s *Service) changeOwnFactor(ctx context.Context, actor Actor, password, code string, change func(context.Context, Tx, *User) error) error {
	find, err := s.confirmPassword(ctx, actor, password)
	if err != nil {
		return err
	}
	if lately, err := s.SignedInLately(ctx, actor); err != nil {
		return err
	} else if !lately {
		return s.changeWithCode(ctx, Proof{code, actor.From}, find, change)
	}
	return s.change(ctx, func(ctx context.Context, tx Tx) error {
		u, err := find(ctx, tx)
		if err != nil {
			return err
		}
		return change(ctx, tx, u)
	})
}

// saveFactor stores a user's new second factor, or its removal, and ends their draft.
func saveFactor(ctx context.Context, tx Tx, u *User, entry audit.Entry) error {
	if err := tx.SaveSecondFactor(ctx, u); err != nil {
		return err
	}
	if err := dropDrafts(ctx, tx, u.Name); err != nil {
		return err
	}
	return tx.Record(ctx, entry.About(u.AuditID()))
}

func removeFactor(ctx context.Context, tx Tx, actor Actor, u *User) error {
	if u.SecondFactor == nil {
		return nil
	}
	u.SecondFactor = nil
	return saveFactor(ctx, tx, u, actor.Did(audit.FactorOff))
}

// TurnOffSecondFactor removes a person's own second factor.
func (s *Service) TurnOffSecondFactor(ctx context.Context, actor Actor, password, code string) error {
	return s.changeOwnFactor(ctx, actor, password, code, func(ctx context.Context, tx Tx, u *User) error { return removeFactor(ctx, tx, actor, u) })
}

// ResetSecondFactor removes the second factor of a user who has lost both app and recovery codes. It ends
// their sessions, since one may be on the lost phone. A user who has no second factor is left alone.
func (s *Service) ResetSecondFactor(ctx context.Context, actor Actor, name string) error {
	if err := actor.Need(Administer); err != nil {
		return err
	}
	return s.change(ctx, func(ctx context.Context, tx Tx) error {
		u, err := existing(ctx, tx, name)
		if err != nil || u.SecondFactor == nil {
			return err
		}
		if actor.Session != "" && u.Name == actor.Owner {
			return fault.New(fault.Forbidden, "", "turn your own second factor off in your account's settings, or ask another admin")
		}
		if err := revokeAll(ctx, tx, u.Name, SessionKind); err != nil {
			return err
		}
		return removeFactor(ctx, tx, actor, u)
	})
}
