package api

import (
	"context"
	"net/http"

	"pith/internal/account"
	"pith/internal/web/wire"
)

// Team is a group of users that links can be shared with.
type Team struct {
	Name    string   `json:"name"`
	Members []string `json:"members" nullable:"false" doc:"Set by each user's teams."`
}

// Teams lists the caller's teams, or every team for an admin.
type Teams struct {
	Teams []Team `json:"teams" nullable:"false"`
}

// NewTeam is a request to add a team.
type NewTeam struct {
	Name string `json:"name" doc:"Up to 64 characters."`
}

type addTeamInput struct {
	Payload[NewTeam]
}

func (h *handler) teamRoutes() {
	register(h, route{method: http.MethodGet, path: "/teams", id: "list-teams", summary: "List teams"},
		func(ctx context.Context, _ *struct{}) (*reply[Teams], error) {
			teams, err := h.Accounts.Teams(ctx, actorOf(ctx))
			return &reply[Teams]{Teams{wire.List(teams, showTeam)}}, err
		})
	register(h, route{method: http.MethodPost, path: "/teams", id: "add-team", summary: "Add a team", status: http.StatusCreated, example: `{"name": "Marketing"}`},
		func(ctx context.Context, in *addTeamInput) (*reply[Team], error) {
			body, err := in.decode()
			if err != nil {
				return nil, err
			}
			team, err := h.Accounts.AddTeam(ctx, actorOf(ctx), body.Name)
			return &reply[Team]{showTeam(team)}, err
		})
	register(h, route{method: http.MethodDelete, path: "/teams/{name}", id: "remove-team", summary: "Remove a team that has no links"},
		func(ctx context.Context, in *NamePath) (*struct{}, error) {
			return nil, h.Accounts.RemoveTeam(ctx, actorOf(ctx), in.Name)
		})
}

func showTeam(t account.Team) Team { return Team{t.Name, append([]string{}, t.Members...)} }
