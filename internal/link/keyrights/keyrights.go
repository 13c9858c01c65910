package link

import (
	"context"

	"pith/internal/account"
	"pith/internal/base/fault"
)

// admit checks that an existing link may have the keys in f, and returns the tombstones that it would take.
func (s *Service) admit(ctx context.Context, actor account.Actor, l *Link, f Fields) (Takes, error) {
	takes, synced, forwards := Takes{}, false, l.ForwardPath
	assign(&forwards, f.ForwardPath)
	for _, key := range f.GivenKeys() {
		field := "aliases"
		if f.Rename != nil && key == *f.Rename {
			field = "key"
		}
		holder, err := s.store.Target(ctx, Address(l.Domain, key))
		switch {
		case err != nil:
		case holder == nil:
			err = s.refuseCapture(ctx, actor, l, field, key, &synced)
		case holder.Deleted || holder.LinkID != l.ID:
			if takes[key], err = holder.Version, mayReplace(actor, l, field, holder); err == nil && forwards {
				err = s.refuseForwarding(ctx, actor, l, field, key, &synced)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return takes, s.admitForwarding(ctx, actor, l, f, &synced)
}

// admitForwarding refuses to start forwarding the paths that another owner's link forwards today.
func (s *Service) admitForwarding(ctx context.Context, actor account.Actor, l *Link, f Fields, synced *bool) error {
	if f.ForwardPath == nil || !*f.ForwardPath || l.ForwardPath {
		return nil
	}
	for _, key := range append([]string{l.Key}, l.Aliases...) {
		if err := s.refuseForwarding(ctx, actor, l, "forward_path", key, synced); err != nil {
			return err
		}
	}
	return nil
}

// refuseForwarding returns a Conflict if another owner's link forwards the paths under a key.
func (s *Service) refuseForwarding(ctx context.Context, actor account.Actor, l *Link, field, key string, synced *bool) error {
	victim, err := s.shadowed(ctx, l.Owner, l.Domain, key+"/=/x", synced) // no key has a =, so only a prefix matches
	if err != nil {
		return err
	}
	return captureOf(actor, l, field, key, victim)
}

// mayReplace says why l cannot have the key that holder has.
func mayReplace(actor account.Actor, l *Link, field string, holder *Target) error {
	refusal := "%q belonged to a deleted link and cannot be given to another"
	switch {
	case holder.Deleted && holder.LinkID == l.ID:
		return nil
	case holder.TakenDown() && actor.Role != account.AdminRole && actor.Manages(holder.Owner):
		refusal = "%q is the key of a link that an admin took down, and only an admin can bring it back"
	case !holder.Deleted:
		refusal = "%q is already taken"
	case !holder.Custom || !actor.Manages(holder.Owner):
	case !actor.Can(account.Write):
		refusal = "%q belonged to a deleted link; taking it again needs a token with the scope write"
	default:
		return nil
	}
	return fault.New(fault.Conflict, field, refusal, holder.Key)
}

// refuseCapture returns a Conflict if a chosen key would capture visits meant for another owner's link.
func (s *Service) refuseCapture(ctx context.Context, actor account.Actor, l *Link, field, key string, synced *bool) error {
	victim, err := s.shadowed(ctx, l.Owner, l.Domain, key, synced)
	if err != nil {
		return err
	}
	return captureOf(actor, l, field, key, victim)
}

func captureOf(actor account.Actor, l *Link, field, key string, victim *Target) error {
	var why string
	switch {
	case victim == nil || victim.LinkID == l.ID:
		return nil
	case victim.Owner != l.Owner || !actor.Manages(victim.Owner):
		why = "which has another owner"
	case victim.TakenDown() && actor.Role != account.AdminRole:
		why = "which an admin took down"
	case victim.Deleted && !actor.Can(account.Write):
		why = "which was deleted; that needs a token with the scope write"
	default:
		return nil
	}
	return fault.New(fault.Conflict, field, "%q would capture visits meant for %q, %s", key, victim.Key, why)
}

// RefuseCapture returns a Conflict if a free key would take, for owner, the visits that reach
// another owner's link today. It overlooks the links for which ignore returns true.
func (s *Service) RefuseCapture(ctx context.Context, owner, domain, key string, ignore func(ID) bool) error {
	victim, err := s.shadowed(ctx, owner, domain, key, new(true))
	if err != nil || victim == nil || ignore(victim.LinkID) {
		return err
	}
	return captureOf(account.Admin(), &Link{Owner: owner}, "", key, victim)
}
