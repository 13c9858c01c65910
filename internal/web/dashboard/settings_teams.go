package dashboard

import "pith/internal/account"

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
