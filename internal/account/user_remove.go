package account

import (
	"cmp"
	"context"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

// PlanRemoval returns what RemoveUser would, and changes nothing.
func (s *Service) PlanRemoval(ctx context.Context, actor Actor, name, heir string) (*HandOver, error) {
	links, err := s.ownedLinks(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	return planRemoval(ctx, s.read, actor, fold(name), fold(heir), links)
}

// RemoveUser ends a user's access, gives all their links to heir, and erases their name and e-mail address.
// heir may be "" for a user who has no links. The links work throughout, even if the user was disabled.
// If the call is cut off, repeating it finishes the work, and so does ResumeHandOvers.
func (s *Service) RemoveUser(ctx context.Context, actor Actor, name, heir string) (h *HandOver, err error) {
	links, err := s.ownedLinks(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	err = s.change(ctx, func(ctx context.Context, tx Tx) (err error) {
		if h, err = planRemoval(ctx, tx, actor, fold(name), fold(heir), links); err != nil || h.ID != "" {
			return err
		}
		if err := recordRemoval(ctx, tx, actor, h); err != nil {
			return err
		}
		return s.beginHandOver(ctx, tx, actor, h)
	})
	if err != nil {
		return nil, err
	}
	return h, s.finishHandOver(ctx, h)
}

func recordRemoval(ctx context.Context, tx Tx, actor Actor, h *HandOver) error {
	leaver, err := existing(ctx, tx, h.Name)
	if err != nil {
		return err
	}
	heir, err := Owner(ctx, tx, h.Heir)
	if err != nil {
		return err
	}
	return tx.Record(ctx, actor.Did(audit.UserDelete).About(leaver.AuditID()).WithUser("heir", heir.AuditID()).Counting(h.Links))
}

// ownedLinks counts a user's links for an admin. It runs before the accounts are locked, since there may be millions.
func (s *Service) ownedLinks(ctx context.Context, actor Actor, name string) (int64, error) {
	if err := actor.Need(Administer); err != nil || !userName.MatchString(fold(name)) {
		return 0, err
	}
	return s.o.Store.OwnedLinks(ctx, fold(name))
}

// planRemoval returns the user's unfinished removal if there is one, and otherwise a new one, with no ID yet.
func planRemoval(ctx context.Context, r Reader, actor Actor, name, heir string, links int64) (*HandOver, error) {
	switch h, err := handOverOf(ctx, r, name); {
	case err != nil:
		return nil, err
	case h == nil || h.Renamed:
	case heir != "" && heir != h.Heir:
		return nil, fault.New(fault.Conflict, "heir", "must be %q, to whom the links are being handed already", h.Heir)
	default:
		return h, nil
	}
	leaver, err := existing(ctx, r, name)
	if err == nil {
		err = checkRemovable(ctx, r, actor, leaver)
	}
	if err != nil {
		return nil, err
	}
	if heir == "" && links > 0 {
		return nil, fault.Bad("heir", "is required, since %q has links; name the user who gets them", name)
	}
	switch u, err := Owner(ctx, r, cmp.Or(heir, Operator)); {
	case err != nil:
		return nil, err
	case u == nil:
		return nil, fault.Bad("heir", "there is no user %.70q", heir)
	case u.Name == name:
		return nil, fault.Bad("heir", "must be someone other than the user who is removed")
	case u.Disabled:
		return nil, fault.Bad("heir", "%q is disabled, so the links would stop; choose another user", u.Name)
	default:
		return &HandOver{Name: name, Heir: u.Name, Links: links, Revives: leaver.Disabled && links > 0}, nil
	}
}

func checkRemovable(ctx context.Context, r Reader, actor Actor, u *User) error {
	switch u.Name {
	case Operator:
		return fault.New(fault.Conflict, "", "the user %q owns what the admin token makes; clear its e-mail address and change its password instead", Operator)
	case actor.Owner:
		return fault.New(fault.Conflict, "", "you cannot remove yourself; ask another admin")
	}
	return refuseLastAdmin(ctx, r, u)
}
