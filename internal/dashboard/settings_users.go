package dashboard

import (
	"net/url"
	"slices"
	"time"

	"pith/internal/account"
	"pith/internal/api/wire"
	"pith/internal/fault"
	"pith/internal/link"
)

// handover is an invitation that has just been made.
type handover struct {
	User, URL string
	Until     time.Time
}

func (c *request) handoverOf(i account.Issued) handover {
	return handover{i.User, c.Home.String() + account.JoinPath + i.Secret, i.ExpiresAt}
}

func (c *request) roleOptions() []option {
	return wire.List(account.Roles(), func(r account.Role) option { return option{string(r), c.t("settings.role_does." + string(r))} })
}

type usersView struct {
	Users      []*account.User
	Roles      []option
	Invitation handover
}

func (c *request) usersPage(invitation handover, refused error) error {
	users, err := c.Accounts.Users(c.ctx, c.user.Actor)
	if err != nil {
		return err
	}
	return c.showForm("settings-users", usersView{users, c.roleOptions(), invitation}, refused)
}

func (c *request) userFields() account.UserFields {
	return account.UserFields{Email: new(c.form.Get("email")), Role: new(account.Role(c.form.Get("role"))), Teams: new(c.form["teams"])}
}

func (c *request) addUser() error {
	_, invitation, err := c.Accounts.AddUser(c.ctx, c.user.Actor, c.form.Get("name"), c.userFields())
	if err != nil {
		return c.usersPage(handover{}, err)
	}
	return c.usersPage(c.handoverOf(invitation), nil)
}

type membership struct {
	Team string
	In   bool
}

type userView struct {
	*account.User
	Roles, Heirs []option
	Memberships  []membership
	Invitation   handover
}

func (c *request) userPage(invitation handover, refused error) error {
	users, err := c.Accounts.Users(c.ctx, c.user.Actor)
	if err != nil {
		return err
	}
	v := userView{Roles: c.roleOptions(), Invitation: invitation}
	if v.User, err = c.Accounts.User(c.ctx, c.user.Actor, c.r.PathValue("name")); err != nil {
		return err
	}
	teams, err := c.Accounts.Teams(c.ctx, c.user.Actor)
	if err != nil {
		return err
	}
	in := v.Teams
	if refused != nil && c.form.Has("role") {
		in = c.form["teams"]
	}
	v.Memberships = wire.List(teams, func(t account.Team) membership { return membership{t.Name, slices.Contains(in, t.Name)} })
	for _, u := range users {
		if u.Name != v.Name && !u.Disabled {
			v.Heirs = append(v.Heirs, option{u.Name, u.Name})
		}
	}
	return c.showForm("settings-user", v, refused)
}

func (c *request) changeUser(f account.UserFields, message string) error {
	u, err := c.Accounts.EditUser(c.ctx, c.user.Actor, c.r.PathValue("name"), f)
	if err != nil {
		return c.userPage(handover{}, err)
	}
	return c.done("/settings/users/"+url.PathEscape(u.Name), message)
}

func (c *request) editUser() error { return c.changeUser(c.userFields(), c.t("settings.saved")) }

func (c *request) disableUser() error {
	if c.form.Has("enable") {
		return c.changeUser(account.UserFields{Disabled: new(false)}, c.t("settings.user.enabled"))
	}
	return c.changeUser(account.UserFields{Disabled: new(true)}, c.t("settings.user.disabled"))
}

func (c *request) inviteUser() error {
	invitation, err := c.Accounts.Invite(c.ctx, c.user.Actor, c.r.PathValue("name"))
	if err != nil {
		return c.userPage(handover{}, err)
	}
	return c.userPage(c.handoverOf(invitation), nil)
}

func (c *request) handLinksOver() error {
	if err := c.user.Need(account.Administer); err != nil {
		return err
	}
	name, heir := c.r.PathValue("name"), c.form.Get("owner")
	result, err := c.Links.Bulk(c.ctx, c.user.Actor, link.Bulk{Filter: link.Filter{Owner: name}, Action: link.EditAction, Changes: link.Fields{Owner: &heir}})
	if fault.Is(err, fault.Invalid) {
		return c.userPage(handover{}, err)
	} else if err != nil {
		return err
	}
	return c.done("/settings/users/"+url.PathEscape(name), c.n("settings.user.handed", result.Changed, heir))
}

func (c *request) teamsPage(refused error) error {
	if err := c.user.Need(account.Administer); err != nil {
		return err
	}
	teams, err := c.Accounts.Teams(c.ctx, c.user.Actor)
	if err != nil {
		return err
	}
	return c.showForm("settings-teams", teams, refused)
}

func (c *request) addTeam() error {
	team, err := c.Accounts.AddTeam(c.ctx, c.user.Actor, c.form.Get("name"))
	if err != nil {
		return c.teamsPage(err)
	}
	return c.done("/settings/teams", c.t("settings.added", team.Name))
}

func (c *request) removeTeam() error {
	if err := c.Accounts.RemoveTeam(c.ctx, c.user.Actor, c.form.Get("team")); err != nil {
		return c.teamsPage(err)
	}
	return c.done("/settings/teams", c.t("settings.removed", c.form.Get("team")))
}
