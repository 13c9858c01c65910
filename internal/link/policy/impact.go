package link

import (
	"context"

	"pith/internal/account"
)

// These methods count the links that a change would stop, so that an interface can ask first.
// None of them changes anything, and each refuses what the change itself would refuse.

// StoppedByHosts returns the list that EditHosts would return, and the number of links, other than
// deleted ones, with a destination that passes the lists today and would not pass afterwards.
func (s *Service) StoppedByHosts(ctx context.Context, actor account.Actor, list HostList, add, remove []string) (hosts []string, stopped int64, err error) {
	edit, err := s.planHosts(ctx, actor, list, add, remove)
	if err != nil {
		return nil, 0, err
	}
	before, after := edit.before, edit.before.with(list, edit.hosts)
	if !after.stricterThan(before) {
		return edit.hosts, 0, nil
	}
	err = s.store.ScanDestinations(ctx, func(settings *Settings) {
		if settings.AnyDestination(func(url string) bool { return after.Bars(url) && !before.Bars(url) }) {
			stopped++
		}
	})
	return edit.hosts, stopped, err
}

// StoppedByDisabling returns the number of links, other than deleted ones, that disabling a user
// would stop. That is 0 for a user who is disabled already.
func (s *Service) StoppedByDisabling(ctx context.Context, actor account.Actor, user *account.User) (int64, error) {
	if err := actor.Need(account.Administer); err != nil {
		return 0, err
	}
	p, err := s.store.Policy(ctx)
	if err != nil || p.Disabled[user.Name] {
		return 0, err
	}
	return s.store.Count(ctx, Filter{Owner: user.Name}, s.now())
}

// stricterThan reports whether p might bar a host that old lets pass.
func (p *Policy) stricterThan(old *Policy) bool {
	return !old.Block.coversAll(p.Block) || len(p.Allow) > 0 && (len(old.Allow) == 0 || !p.Allow.coversAll(old.Allow))
}

func (s Set) coversAll(hosts Set) bool {
	for host := range hosts {
		if !s.covers(host) {
			return false
		}
	}
	return true
}
