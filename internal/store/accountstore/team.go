package accountstore

import (
	"context"

	"pith/internal/store/sqldb"
)

// TeamsTable holds the names of the teams.
func TeamsTable() sqldb.Table { return sqldb.Table{Name: "teams", Key: "name", Columns: "name"} }

// Teams implements account.Reader.
func (a Reader) Teams(ctx context.Context) ([]string, error) {
	teams, err := sqldb.Collect(ctx, a.Session, sqldb.Scalar[string], "SELECT name FROM teams ORDER BY name")
	return teams, a.failure(err)
}

// AddTeam implements account.Tx.
func (a *Tx) AddTeam(ctx context.Context, name string) error {
	_, err := a.Insert(ctx, TeamsTable(), "", []sqldb.Value{name})
	return err
}

// RemoveTeam implements account.Tx.
func (a *Tx) RemoveTeam(ctx context.Context, name string) (bool, error) {
	shared, err := sqldb.First(ctx, a.Session, sqldb.Scalar[int], "SELECT 1 FROM links WHERE team = ? AND deleted_at IS NULL LIMIT 1", name)
	if shared == 0 && err == nil {
		shared, err = sqldb.First(ctx, a.Session, sqldb.Scalar[int], "SELECT 1 FROM domains WHERE directory_team = ? LIMIT 1", name)
	}
	if shared == 1 || err != nil {
		return false, err
	}
	if _, err = a.Exec(ctx, "UPDATE links SET team = NULL WHERE team = ?", name); err == nil {
		_, err = a.Exec(ctx, "DELETE FROM teams WHERE name = ?", name)
	}
	return true, err
}
