package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"pith/internal/web/api"
)

type userCommand struct {
	List    userListCommand    `cmd:"" default:"1" help:"List the users."`
	Add     userAddCommand     `cmd:"" help:"Add a user, and print a link at which they choose a password."`
	Edit    userEditCommand    `cmd:"" help:"Change a user's role, teams, e-mail address or password."`
	Reset   userResetCommand   `cmd:"" help:"Print a link at which a user chooses a new password."`
	Rename  userRenameCommand  `cmd:"" help:"Give a user another name."`
	Remove  userRemoveCommand  `cmd:"" help:"Hand a user's links to an heir, and erase the user. The links go on working."`
	Disable userDisableCommand `cmd:"" help:"Shut a user out, and make all their links answer 410. For someone who leaves, use remove."`
	Enable  userEnableCommand  `cmd:"" help:"Undo disable."`

	Sessions userSessionsCommand `cmd:"" help:"List where a user is signed in."`
	SignOut  userSignOutCommand  `cmd:"" help:"End one of a user's sessions, or all."`

	ResetSecondFactor userResetFactorCommand `cmd:"" help:"Turn off the second factor of a user who has lost it, and sign them out."`
}

type userName struct {
	Name string `arg:"" help:"The user's name."`
}

func (n userName) path() string { return "/users/" + url.PathEscape(n.Name) }

func (n userName) edit(in *invocation, changes api.UserChanges) error {
	return call(in, existing, http.MethodPatch, n.path(), changes, userLine)
}

func userLine(u api.User) string { return strings.Join(userCells(u), "  ") }

type userFlags struct {
	Role     *string  `placeholder:"ROLE" help:"admin, member or viewer."`
	Email    *string  `placeholder:"ADDRESS" help:"An e-mail address, by which OpenID Connect first finds the user."`
	Team     []string `placeholder:"TEAM" help:"All the user's teams; repeat the flag, or use commas."`
	Password *string  `placeholder:"TEXT" help:"A password; - reads a line from standard input."`
}

func (f userFlags) changes(in *invocation) (c api.UserChanges, err error) {
	c = api.UserChanges{Role: given(f.Role), Email: given(f.Email)}
	err = errors.Join(setList(in, &c.Teams, "team", f.Team, asIs), set(&c.Password, "password", f.Password, in.password))
	return c, err
}

func userCells(u api.User) []string {
	state := "active"
	if u.Disabled {
		state = "disabled"
	} else if u.Invited {
		state = "invited"
	}
	factor := "-"
	if u.SecondFactor {
		factor = "on"
	}
	return []string{u.Name, u.Role, state, *cmp.Or(u.Email, new("-")), cmp.Or(strings.Join(u.Teams, ","), "-"), factor}
}

type userListCommand struct{}

func (userListCommand) Run(in *invocation) error {
	return listRows(in, "/users", func(all api.Users) []api.User { return all.Users }, []string{"NAME", "ROLE", "STATE", "E-MAIL", "TEAMS", "SECOND FACTOR"}, userCells)
}

type userAddCommand struct {
	userName
	userFlags
}

func (c *userAddCommand) Run(in *invocation) error {
	changes, err := c.changes(in)
	if err != nil {
		return err
	}
	return call(in, creating, http.MethodPost, "/users", api.NewUser{Name: c.Name, UserChanges: changes}, func(u api.User) string {
		if u.Invitation != nil {
			return in.invitationLine(*u.Invitation)
		}
		return userLine(u)
	})
}

func (in *invocation) invitationLine(i api.Invitation) string {
	fmt.Fprintf(in.stderr, "Pass this link on. It works once, until %s.\n", in.localTime(i.ExpiresAt))
	return i.URL
}

type userEditCommand struct {
	userName
	userFlags
}

func (c *userEditCommand) Run(in *invocation) error {
	changes, err := c.changes(in)
	if err != nil {
		return err
	}
	if changes == (api.UserChanges{}) {
		return errors.New("say what to change, with a flag such as --role or --team")
	}
	return c.edit(in, changes)
}

type userRenameCommand struct {
	userName
	NewName string `arg:"" help:"The new name."`
}

func (c *userRenameCommand) Run(in *invocation) error {
	return c.edit(in, api.UserChanges{Name: api.Set(&c.NewName)})
}

type userResetCommand struct{ userName }

func (c *userResetCommand) Run(in *invocation) error {
	return call(in, existing, http.MethodPost, c.path()+"/invitation", none{}, in.invitationLine)
}

type userResetFactorCommand struct{ userName }

func (c *userResetFactorCommand) Run(in *invocation) error {
	return remove(in, c.path()+"/second-factor", "The second factor of "+c.Name+" is off.")
}

type userDisableCommand struct {
	userName
	yesFlag
}

func (c *userDisableCommand) Run(in *invocation) error {
	return callAsking(in, c.yesFlag, existing, http.MethodPatch, c.path(), api.UserChanges{Disabled: api.Set(new(true))}, "Disabling "+c.Name, userLine)
}

type userEnableCommand struct{ userName }

func (c *userEnableCommand) Run(in *invocation) error {
	return c.edit(in, api.UserChanges{Disabled: api.Set(new(false))})
}
