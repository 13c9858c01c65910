package account

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

// GroupRules say what a person's groups at the OpenID provider give them. The roles and teams that the
// rules name are set at each sign-in there. All others are left to admins.
type GroupRules struct {
	Admins, Members, Viewers []string
	Teams                    []TeamRule
}

// TeamRule puts a group's members in a team.
type TeamRule struct{ Group, Team string }

// UnmarshalText reads GROUP=TEAM. It splits at the last =, since an LDAP group's name has its own.
func (r *TeamRule) UnmarshalText(text []byte) (err error) {
	i := strings.LastIndexByte(string(text), '=')
	if r.Group = strings.TrimSpace(string(text[:max(i, 0)])); r.Group == "" {
		return errors.New("must be GROUP=TEAM, such as /sales=Sales")
	}
	if r.Team, err = cleanLabel("", string(text[i+1:])); err != nil {
		return fmt.Errorf("the team's name %w", err)
	}
	return nil
}

// SetRoles reports whether any group gives a role.
func (g GroupRules) SetRoles() bool { return len(g.Admins)+len(g.Members)+len(g.Viewers) > 0 }

// Any reports whether there are rules at all.
func (g GroupRules) Any() bool { return g.SetRoles() || len(g.Teams) > 0 }

func (g GroupRules) groupsOf(role Role) []string {
	return map[Role][]string{AdminRole: g.Admins, MemberRole: g.Members, ViewerRole: g.Viewers}[role]
}

// in reports whether the identity is in a group. Names are exact, since anyone who may create a group
// could otherwise make a look-alike. Only a GUID, which the provider chooses, may differ in case.
func (id Identity) in(group string) bool {
	group = strings.TrimSpace(group)
	isGUID := len(group) == 36 && strings.Count(group, "-") == 4 && strings.Trim(group, "-0123456789abcdefABCDEF") == ""
	return group != "" && slices.ContainsFunc(id.Groups, func(held string) bool { return held == group || isGUID && strings.EqualFold(held, group) })
}

// role returns the first of admin, member and viewer that the identity's groups give, or "".
func (g GroupRules) role(id Identity) Role {
	for _, role := range Roles() {
		if slices.ContainsFunc(g.groupsOf(role), id.in) {
			return role
		}
	}
	return ""
}

// errNoGroup tells a missing claim from the wrong groups, since the first is often a fault in the set-up.
func errNoGroup(id Identity) error {
	if len(id.Groups) == 0 {
		return fault.New(fault.Forbidden, "", "your provider named no groups for you; ask an admin to add you to one, or to check that the provider sends the claim in --oidc-groups-claim")
	}
	return fault.New(fault.Forbidden, "", "none of your groups at your provider gives access to Pith; ask an admin to add you to one that does")
}

// roleFor returns the role that a user has after signing in, or "" if the user has lost theirs and gets no other.
func (s *Service) roleFor(u *User, id Identity) Role {
	rules := s.o.Groups
	given, byHand := rules.role(id), len(rules.groupsOf(u.Role)) == 0
	switch {
	case u.Name == Operator, byHand && (given == "" || u.Role == AdminRole):
		return u.Role
	case given != "":
		return given
	case s.o.Newcomers.Role != "" && s.o.Newcomers.refusal(id, u.Email) == nil:
		return s.o.Newcomers.Role
	case u.Role == AdminRole && len(rules.Members) == 0:
		return MemberRole
	}
	return "" // not viewer: a viewer reads every link, which is more than a member may
}

// followGroups stores the role and the teams that the identity's groups give. If the user may not sign in,
// it returns refused, and the transaction must still commit, so that what the user has lost stays lost.
func (s *Service) followGroups(ctx context.Context, tx Tx, u *User, id Identity) (refused, err error) {
	if !s.o.Groups.Any() || u.Disabled {
		return nil, nil
	}
	role := s.roleFor(u, id)
	if role != AdminRole {
		if last, err := isLastAdmin(ctx, tx, u); err != nil {
			return nil, err
		} else if last {
			role = AdminRole
		}
	}
	if role == "" {
		if refused, role = errNoGroup(id), u.Role; role == AdminRole {
			role = MemberRole
		}
		if err := signOut(ctx, tx, u.Name, ""); err != nil {
			return nil, err
		}
	}
	teams, err := s.teamsFor(ctx, tx, u, id)
	if err != nil {
		return nil, err
	}
	if len(teams) > maxUserTeams {
		refused = fault.New(fault.Forbidden, "", "your groups would put you in more than %d teams; ask an admin to take you out of some", maxUserTeams)
		teams = slices.DeleteFunc(teams, func(team string) bool { return !slices.Contains(u.Teams, team) })
	}
	if role == u.Role && slices.Equal(teams, u.Teams) {
		return refused, nil
	}
	before := *u
	if err := (UserFields{Role: &role, Teams: &teams}).save(ctx, tx, u); err != nil {
		return nil, err
	}
	return refused, tx.Record(ctx, withChanges(u.did(audit.UserEdit, audit.ViaOpenID), before, u))
}

// teamsFor returns the user's teams after signing in, sorted. It adds those that do not exist yet.
func (s *Service) teamsFor(ctx context.Context, tx Tx, u *User, id Identity) ([]string, error) {
	known, err := tx.Teams(ctx)
	if err != nil {
		return nil, err
	}
	teams := slices.Clone(u.Teams)
	var given []string
	for _, rule := range s.o.Groups.Teams {
		team, found := MatchTeam(known, rule.Team)
		teams = slices.DeleteFunc(teams, func(held string) bool { return held == team })
		if !id.in(rule.Group) {
			continue
		}
		if given = append(given, team); !found {
			if err := addTeam(ctx, tx, team, u.did(audit.TeamAdd, audit.ViaOpenID)); err != nil {
				return nil, err
			}
			known = append(known, team)
		}
	}
	teams = append(teams, given...)
	slices.Sort(teams)
	return slices.Compact(teams), nil
}

// FollowsGroups reports whether the user's next sign-in at the provider may change their role or teams.
func (s *Service) FollowsGroups(u *User) bool { return u.Subject != "" && s.o.Groups.Any() }
