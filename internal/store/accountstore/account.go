package accountstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"

	"pith/internal/account"
	"pith/internal/account/audit"
	"pith/internal/lookup/resolve"
	"pith/internal/store/auditstore"
	"pith/internal/store/changefeed"
	"pith/internal/store/settingstore"
	"pith/internal/store/sqldb"
)

// Reader reads users, teams and credentials, on a pool or in a transaction.
type Reader struct {
	sqldb.Session
	// failure is DB.Failure outside a transaction. Within a transaction it changes nothing, since DB.Write
	// must see the driver's error to decide on a retry.
	failure func(error) error
}

// Accounts reads users, teams and credentials.
func (s *Store) Accounts() account.Reader { return Reader{s.db.Lookups, s.db.Failure} }

// Tx implements account.Tx.
type Tx struct {
	Reader
	savedUser bool
	// entries are written by ChangeAccounts.
	entries []audit.Entry
}

// Within returns the accounts as a transaction sees them.
func Within(tx sqldb.Session) *Tx {
	return &Tx{Reader: Reader{tx, func(err error) error { return err }}}
}

// ChangeAccounts runs change while no other change to accounts runs, and tells every node through the
// change feed.
func (s *Store) ChangeAccounts(ctx context.Context, change func(context.Context, account.Tx) error) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		if _, err := settingstore.Lease(ctx, tx, settingstore.AccountsCounter, 1, 1); err != nil {
			return err
		}
		a := Within(tx.Session)
		if err := change(ctx, a); err != nil {
			return err
		}
		if err := auditstore.Write(ctx, tx, a.entries...); err != nil {
			return err
		}
		changes := []resolve.Change{{Key: resolve.AccountsKey}}
		if a.savedUser {
			changes = append(changes, resolve.Change{Key: resolve.PolicyKey})
		}
		_, err := changefeed.Append(ctx, tx, changes)
		return err
	})
}

// Record implements account.Tx.
func (a *Tx) Record(_ context.Context, entries ...audit.Entry) error {
	a.entries = append(a.entries, entries...)
	return nil
}

// Once implements account.Tx.
func (a *Tx) Once(ctx context.Context, name string) (bool, error) {
	n, err := a.Insert(ctx, settingstore.Table(), a.IgnoreConflicts(settingstore.Table()), []sqldb.Value{name, "done"})
	return n == 1, err
}

const userColumns = "id, name, email, user_role, teams, disabled, password_hash, second_factor, subject, created_at, language"

// SaveUser implements account.Tx.
func (a *Tx) SaveUser(ctx context.Context, u *account.User) error {
	if a.savedUser = true; u.ID == "" {
		u.ID = account.NewUserID()
	}
	if _, err := a.Exec(ctx, "DELETE FROM users WHERE name = ?", u.Name); err != nil {
		return err
	}
	factor, err := encodeFactor(u.SecondFactor)
	if err != nil {
		return err
	}
	_, err = a.Insert(ctx, sqldb.Table{Name: "users", Key: "name", Columns: userColumns}, "",
		[]sqldb.Value{string(u.ID), u.Name, u.Email, string(u.Role), strings.Join(u.Teams, "\n"), u.Disabled, u.PasswordHash, factor, u.Subject, sqldb.Micros(u.CreatedAt), u.Language})
	return err
}

func scanUser(rows *sql.Rows) (*account.User, error) {
	u := &account.User{}
	var teams string
	var factor []byte
	err := rows.Scan(&u.ID, &u.Name, &u.Email, &u.Role, &teams, &u.Disabled, &u.PasswordHash, &factor, &u.Subject, sqldb.ScanTime(&u.CreatedAt), &u.Language)
	u.Teams = sqldb.Lines(teams)
	if err == nil && factor != nil {
		err = json.Unmarshal(factor, &u.SecondFactor)
	}
	return u, err
}

func (a Reader) userBy(ctx context.Context, column, text string) (*account.User, error) {
	u, err := sqldb.First(ctx, a.Session, scanUser, "SELECT "+userColumns+" FROM users WHERE "+column+" = ?", text)
	return u, a.failure(err)
}

// User implements account.Reader.
func (a Reader) User(ctx context.Context, name string) (*account.User, error) {
	ctx, cancel := context.WithTimeout(ctx, sqldb.LookupTimeout)
	defer cancel()
	return a.userBy(ctx, "name", name)
}

// UserByEmail implements account.Reader.
func (a Reader) UserByEmail(ctx context.Context, email string) (*account.User, error) {
	return a.userBy(ctx, "email", email)
}

// UserBySubject implements account.Reader.
func (a Reader) UserBySubject(ctx context.Context, subject string) (*account.User, error) {
	return a.userBy(ctx, "subject", subject)
}

// Users implements account.Reader.
func (a Reader) Users(ctx context.Context) ([]*account.User, error) {
	users, err := sqldb.Collect(ctx, a.Session, scanUser, "SELECT "+userColumns+" FROM users ORDER BY name")
	return users, a.failure(err)
}
