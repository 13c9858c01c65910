package sqlstore

import (
	"context"
	"database/sql"
	"strings"

	"pith/internal/account"
	"pith/internal/lookup/resolve"
)

// accountsCounter's row is what makes changes to accounts take turns.
const accountsCounter = "account_changes"

// accounts reads them, on a pool or in a transaction.
type accounts struct {
	session
	// failure is dialect.failure outside a transaction. Within one, write must see the driver's error.
	failure func(error) error
}

// Accounts reads users, teams and credentials.
func (s *Store) Accounts() account.Reader { return accounts{s.lookups, s.dialect.failure} }

type accountsTx struct {
	accounts
	savedUser bool
}

// ChangeAccounts runs change while no other runs, and announces it.
func (s *Store) ChangeAccounts(ctx context.Context, change func(context.Context, account.Tx) error) error {
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		if _, err := tx.lease(ctx, accountsCounter, 1, 1); err != nil {
			return err
		}
		a := &accountsTx{accounts: accounts{tx.session, func(err error) error { return err }}}
		if err := change(ctx, a); err != nil {
			return err
		}
		changes := []resolve.Change{{Key: resolve.AccountsKey}}
		if a.savedUser {
			changes = append(changes, resolve.Change{Key: resolve.PolicyKey})
		}
		_, err := tx.announce(ctx, changes)
		return err
	})
}

func (a *accountsTx) Once(ctx context.Context, name string) (bool, error) {
	n, err := a.insert(ctx, settingsTable(), a.ignoreConflicts(settingsTable()), []value{name, "done"})
	return n == 1, err
}

const userColumns = "name, email, user_role, teams, disabled, password_hash, subject, created_at"

func (a *accountsTx) SaveUser(ctx context.Context, u *account.User) error {
	a.savedUser = true
	if _, err := a.exec(ctx, "DELETE FROM users WHERE name = ?", u.Name); err != nil {
		return err
	}
	_, err := a.insert(ctx, table{"users", "name", userColumns}, "",
		[]value{u.Name, u.Email, string(u.Role), strings.Join(u.Teams, "\n"), u.Disabled, u.PasswordHash, u.Subject, micros(u.CreatedAt)})
	return err
}

func scanUser(rows *sql.Rows) (*account.User, error) {
	u := &account.User{}
	var teams string
	err := rows.Scan(&u.Name, &u.Email, &u.Role, &teams, &u.Disabled, &u.PasswordHash, &u.Subject, timeColumn{&u.CreatedAt})
	u.Teams = lines(teams)
	return u, err
}

func (a accounts) userBy(ctx context.Context, column, text string) (*account.User, error) {
	u, err := first(ctx, a.session, scanUser, "SELECT "+userColumns+" FROM users WHERE "+column+" = ?", text)
	return u, a.failure(err)
}

func (a accounts) User(ctx context.Context, name string) (*account.User, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return a.userBy(ctx, "name", name)
}

func (a accounts) UserByEmail(ctx context.Context, email string) (*account.User, error) {
	return a.userBy(ctx, "email", email)
}

func (a accounts) UserBySubject(ctx context.Context, subject string) (*account.User, error) {
	return a.userBy(ctx, "subject", subject)
}

func (a accounts) Users(ctx context.Context) ([]*account.User, error) {
	users, err := collect(ctx, a.session, scanUser, "SELECT "+userColumns+" FROM users ORDER BY name")
	return users, a.failure(err)
}

func (a accounts) Teams(ctx context.Context) ([]string, error) {
	teams, err := collect(ctx, a.session, scalar[string], "SELECT name FROM teams ORDER BY name")
	return teams, a.failure(err)
}

func (a *accountsTx) AddTeam(ctx context.Context, name string) error {
	_, err := a.insert(ctx, table{"teams", "name", "name"}, "", []value{name})
	return err
}

func (a *accountsTx) RemoveTeam(ctx context.Context, name string) (bool, error) {
	shared, err := first(ctx, a.session, scalar[int], "SELECT 1 FROM links WHERE team = ? AND deleted_at IS NULL LIMIT 1", name)
	if shared == 1 || err != nil {
		return false, err
	}
	if _, err = a.exec(ctx, "UPDATE links SET team = NULL WHERE team = ?", name); err == nil {
		_, err = a.exec(ctx, "DELETE FROM teams WHERE name = ?", name)
	}
	return true, err
}
