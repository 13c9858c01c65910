package account

import (
	"context"
	"slices"
	"strings"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

const maxTeams = 2000

// Team is a group of users that links can be shared with.
type Team struct {
	Name    string
	Members []string
}

// MatchTeam returns the team that a name stands for, in any case. Teams that differ only in case, which an older
// database or an export may have, each answer only to their own spelling.
func MatchTeam(teams []string, name string) (team string, found bool) {
	if slices.Contains(teams, name) {
		return name, true
	}
	if twins := TeamsLike(teams, name); len(twins) == 1 {
		return twins[0], true
	}
	return name, false
}

// TeamsLike returns the teams whose names differ from name in case at most.
func TeamsLike(teams []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(teams), func(team string) bool { return !strings.EqualFold(team, name) })
}

// KnownTeam returns the stored form of the name of a team that must exist.
func KnownTeam(ctx context.Context, r Reader, field, raw string) (string, error) {
	name, err := cleanLabel(field, raw)
	if err != nil {
		return "", err
	}
	teams, err := r.Teams(ctx)
	name, found := MatchTeam(teams, name)
	if found || err != nil {
		return name, err
	}
	if twins := TeamsLike(teams, name); len(twins) > 1 {
		return name, fault.Bad(field, "there are teams %q and %q; write one of them exactly", twins[0], twins[1])
	}
	return name, fault.Bad(field, "there is no team %q; add it first", name)
}

func knownTeams(ctx context.Context, r Reader, raw []string) (teams []string, err error) {
	if len(raw) > maxUserTeams {
		return nil, fault.Bad("teams", "a user can be in at most %d", maxUserTeams)
	}
	for _, name := range raw {
		if name, err = KnownTeam(ctx, r, "teams", name); err != nil {
			return nil, err
		}
		teams = append(teams, name)
	}
	slices.Sort(teams)
	return slices.Compact(teams), nil
}

// Teams returns the actor's teams or, for an admin, all.
func (s *Service) Teams(ctx context.Context, actor Actor) (teams []Team, err error) {
	if err := actor.Need(Read); err != nil {
		return nil, err
	}
	names := actor.Teams
	if actor.Role == AdminRole {
		if names, err = s.read.Teams(ctx); err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	users, err := s.read.Users(ctx)
	members := map[string][]string{}
	for _, u := range users {
		for _, team := range u.Teams {
			members[team] = append(members[team], u.Name)
		}
	}
	for _, name := range names {
		teams = append(teams, Team{name, members[name]})
	}
	return teams, err
}

// AddTeam makes a team with no members.
func (s *Service) AddTeam(ctx context.Context, actor Actor, name string) (team Team, err error) {
	if err := actor.Need(Administer); err != nil {
		return team, err
	}
	if team.Name, err = cleanLabel("name", name); err != nil {
		return team, err
	}
	return team, s.change(ctx, func(ctx context.Context, tx Tx) error { return addTeam(ctx, tx, team.Name, actor.Did(audit.TeamAdd)) })
}

func addTeam(ctx context.Context, tx Tx, name string, e audit.Entry) error {
	teams, err := tx.Teams(ctx)
	switch twins := TeamsLike(teams, name); {
	case err != nil:
		return err
	case len(twins) > 0:
		return fault.New(fault.Conflict, "name", "there is a team %q already", twins[0])
	case len(teams) >= maxTeams:
		return fault.Bad("name", "an instance can have at most %d teams", maxTeams)
	}
	if err := tx.AddTeam(ctx, name); err != nil {
		return err
	}
	return tx.Record(ctx, e.On(name))
}

// RemoveTeam removes a team. It refuses one that still has links or a directory, since a later team of
// the same name would inherit them.
func (s *Service) RemoveTeam(ctx context.Context, actor Actor, raw string) error {
	if err := actor.Need(Administer); err != nil {
		return err
	}
	return s.change(ctx, func(ctx context.Context, tx Tx) error {
		name, err := KnownTeam(ctx, tx, "name", raw)
		if fault.Is(err, fault.Invalid) {
			return fault.New(fault.NotFound, "", "there is no team %.70q", raw)
		} else if err != nil {
			return err
		}
		if removed, err := tx.RemoveTeam(ctx, name); err != nil {
			return err
		} else if !removed {
			return fault.New(fault.Conflict, "", "links are still shared with %q, or a directory is limited to it; hand them to another team, or to none, first", name)
		}
		if err := tx.Record(ctx, actor.Did(audit.TeamRemove).On(name)); err != nil {
			return err
		}
		if err := renameInShares(ctx, tx, actor, "team", name, ""); err != nil {
			return err
		}
		users, err := tx.Users(ctx)
		for _, u := range users {
			if i := slices.Index(u.Teams, name); i >= 0 && err == nil {
				u.Teams = slices.Delete(u.Teams, i, i+1)
				err = tx.SaveUser(ctx, u)
			}
		}
		return err
	})
}
