package link

import (
	"context"
	"fmt"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/limit"
)

// Limits are the rates at which links may be asked for.
type Limits struct {
	*limit.Limiter
	// User is for each member, Admin for each admin, and Address for all the members at one.
	User, Admin, Address limit.Rate
	// Anonymous is for each address.
	Anonymous limit.Rate
}

// quotas returns the limits that the actor's new links count against.
func (l Limits) quotas(actor account.Actor) (quotas []limit.Quota) {
	switch actor.Role {
	case account.AdminRole:
		if l.Admin.Off() {
			return nil
		}
		quotas = []limit.Quota{{Name: "create-as:" + actor.Owner, Rate: l.Admin}}
	case account.MemberRole, account.ViewerRole:
		quotas = []limit.Quota{{Name: "create-as:" + actor.Owner, Rate: l.User}, {Name: fmt.Sprintf("create-from:%x", actor.From), Rate: l.Address}}
	default:
		quotas = []limit.Quota{{Name: fmt.Sprintf("anonymous:%x", actor.From), Rate: l.Anonymous}}
	}
	return quotas
}

// charge counts n links against the actor's limits.
func (l Limits) charge(ctx context.Context, actor account.Actor, n int) error {
	quotas := l.quotas(actor)
	if len(quotas) == 0 {
		return nil
	}
	for _, q := range quotas {
		if !q.Off() && int64(n) > q.Count {
			return fault.Bad("links", "are more than the %d that you may make at once", q.Count)
		}
	}
	if wait := l.Take(ctx, int64(n), quotas...); wait > 0 {
		return limit.Refusal("new links", wait)
	}
	return nil
}

// checkStranger keeps a request with no account to a plain link. Rules would let it show one page
// to whoever checks it and another to everyone else.
func checkStranger(actor account.Actor, r Request) error {
	r.URL = nil
	if actor.Role == "" && (!r.Empty() || r.Key != "" || r.Domain != "" || r.Strategy != "" || r.Length != 0) {
		return fault.New(fault.Forbidden, "", "without a token, a link can have only a url")
	}
	return nil
}

func reaches(actor account.Actor, l *Link) bool { return actor.Reaches(l.Owner, l.Team, l.Domain) }

// DomainFor returns the stored form of a domain that the actor names. None means the token's own,
// or else the default one.
func (s *Service) DomainFor(ctx context.Context, actor account.Actor, raw string) (string, error) {
	if raw == "" && actor.Domain != nil {
		return *actor.Domain, nil
	}
	name, err := s.KnownDomain(ctx, raw)
	if err == nil && actor.Domain != nil && name != *actor.Domain {
		return "", fault.New(fault.Forbidden, "domain", "this token works only on %s", s.HostOf(*actor.Domain))
	}
	return name, err
}

// permitted wraps a change so that it is judged on the link as it is under the lock.
func permitted(actor account.Actor, change func(*Link) (Verdict, error)) func(*Link) (Verdict, error) {
	return func(l *Link) (Verdict, error) {
		if !reaches(actor, l) {
			return Keep, Ref{Name: l.Key}.notFound()
		}
		before := *l
		verdict, err := change(l)
		if err == nil {
			err = l.settleTakedown(actor, &before)
		}
		switch {
		case err != nil:
			return Keep, err
		case !actor.Manages(before.Owner) && (l.Owner != before.Owner || l.Team != before.Team || verdict == Erase):
			return Keep, fault.New(fault.Forbidden, "team", "only the link's owner or an admin can change whom it is shared with, or purge it")
		case verdict == Keep && l.TakenDown != before.TakenDown:
			return Save, nil
		}
		return verdict, nil
	}
}

// shownTo returns an existing link as the answer to a request for want. Whoever may not read it
// learns its key, and nothing that they did not send.
func (l *Link) shownTo(actor account.Actor, want *Link) *Link {
	if l == want || actor.Can(account.Read) && reaches(actor, l) {
		return l
	}
	shown := want.Clone()
	shown.ID, shown.Key, shown.CreatedAt = l.ID, l.Key, l.CreatedAt
	if l.Title != want.Title || l.Notes != want.Notes {
		shown.Title, shown.Notes = "", ""
	}
	return shown
}
