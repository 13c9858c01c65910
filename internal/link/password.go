package link

import (
	"context"

	"pith/internal/account/passhash"
	"pith/internal/base/fault"
)

// maxPasswords limits the distinct passwords, and so the hashing work, in one batch.
const maxPasswords = 100

// password returns the hash of a password. Links in one request that have the same password share
// the hash.
func (c Validation) password(ctx context.Context, password string) (string, error) {
	if err := CheckLine("password", password, passhash.MaxLength); err != nil || password == "" {
		return "", err
	}
	if _, known := c.hashes[password]; !known {
		if len(c.hashes) == maxPasswords {
			return "", fault.Bad("password", "a batch can hold at most %d different passwords", maxPasswords)
		}
		if err := c.validator.Hasher.Do(ctx, func() { c.hashes[password] = passhash.Hash(password) }); err != nil {
			return "", err
		}
	}
	return c.hashes[password], nil
}
