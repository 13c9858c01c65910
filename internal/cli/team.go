package cli

import (
	"net/http"
	"net/url"
	"strings"

	"pith/internal/web/api"
)

type teamCommand struct {
	List   teamListCommand   `cmd:"" default:"1" help:"List the teams."`
	Add    teamAddCommand    `cmd:"" help:"Add a team; pith user edit --team puts people in it."`
	Remove teamRemoveCommand `cmd:"" help:"Remove a team that has no links."`
}

type teamName struct {
	Name string `arg:"" help:"The team's name."`
}

type teamListCommand struct{}

func (teamListCommand) Run(in *invocation) error {
	return listRows(in, "/teams", func(all api.Teams) []api.Team { return all.Teams }, []string{"TEAM", "MEMBERS"},
		func(t api.Team) []string { return []string{t.Name, strings.Join(t.Members, ",")} })
}

type teamAddCommand struct{ teamName }

func (c *teamAddCommand) Run(in *invocation) error {
	return call(in, creating, http.MethodPost, "/teams", api.NewTeam{Name: c.Name}, func(t api.Team) string { return t.Name })
}

type teamRemoveCommand struct{ teamName }

func (c *teamRemoveCommand) Run(in *invocation) error {
	return remove(in, "/teams/"+url.PathEscape(c.Name), "Removed "+c.Name)
}
