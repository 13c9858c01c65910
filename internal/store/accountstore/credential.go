package sqlstore

import (
	"bytes"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"pith/internal/account"
)

const credentialColumns = "hash, id, kind, user_name, name, scopes, domain, created_at, expires_at, used_at, signing_key"

func (a *accountsTx) AddCredential(ctx context.Context, c *account.Credential) error {
	_, err := a.insert(ctx, table{"credentials", "hash", credentialColumns}, "",
		[]value{c.Hash[:], c.ID, string(c.Kind), c.User, c.Name, int(c.Scopes), c.Domain, micros(c.CreatedAt), micros(c.ExpiresAt), micros(c.UsedAt), c.SigningKey})
	return err
}

func scanCredential(rows *sql.Rows) (*account.Credential, error) {
	c := &account.Credential{}
	var hash []byte
	err := rows.Scan(&hash, &c.ID, &c.Kind, &c.User, &c.Name, &c.Scopes, &c.Domain, timeColumn{&c.CreatedAt}, timeColumn{&c.ExpiresAt}, timeColumn{&c.UsedAt}, &c.SigningKey)
	copy(c.Hash[:], hash)
	return c, err
}

func (a *accountsTx) RemoveCredential(ctx context.Context, hash account.Hash) error {
	_, err := a.exec(ctx, "DELETE FROM credentials WHERE hash = ?", hash[:])
	return err
}

func (a accounts) Credential(ctx context.Context, hash account.Hash) (*account.Credential, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	c, err := first(ctx, a.session, scanCredential, "SELECT "+credentialColumns+" FROM credentials WHERE hash = ?", hash[:])
	return c, a.failure(err)
}

func (a accounts) Credentials(ctx context.Context, kind account.Kind, user string) ([]*account.Credential, error) {
	var where conditions
	if where.add("kind = ?", string(kind)); user != "" {
		where.add("user_name = ?", user)
	}
	all, err := collect(ctx, a.session, scanCredential, "SELECT "+credentialColumns+" FROM credentials"+where.sql()+" ORDER BY created_at, id", where.args...)
	return all, a.failure(err)
}

// NoteUses stores when credentials were last used.
func (s *Store) NoteUses(ctx context.Context, uses map[account.Hash]time.Time) error {
	hashes := slices.SortedFunc(maps.Keys(uses), func(a, b account.Hash) int { return bytes.Compare(a[:], b[:]) })
	return s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
		for _, hash := range hashes {
			if _, err := tx.exec(ctx, "UPDATE credentials SET used_at = ? WHERE hash = ?", micros(uses[hash]), hash[:]); err != nil {
				return err
			}
		}
		return nil
	})
}
