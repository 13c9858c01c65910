package sqlstore

import (
	"bytes"
	"context"
	"database/sql"
	"slices"

	"pith/internal/link"
)

// claimHolders says who holds the claims that a transaction tried to take. It is nil if it took all.
type claimHolders map[link.ClaimHash]int64

func (h claimHolders) of(c link.Claim) int64 {
	if h == nil {
		return c.Value
	}
	return h[c.Hash]
}

// takeClaims takes each claim that is free. Of two for one hash, the earlier wins.
func (tx *transaction) takeClaims(ctx context.Context, claims []link.Claim) (claimHolders, error) {
	claims = slices.Clone(claims)
	slices.SortStableFunc(claims, func(a, b link.Claim) int { return bytes.Compare(a.Hash[:], b.Hash[:]) })
	rows, hashes := make([][]value, len(claims)), make([]value, len(claims))
	for i, c := range claims {
		if c.Evict != 0 {
			if err := tx.releaseClaim(ctx, c.Hash, c.Evict); err != nil {
				return nil, err
			}
		}
		rows[i], hashes[i] = []value{c.Hash[:], c.Value, micros(c.ExpiresAt)}, c.Hash[:]
	}
	t := table{"claims", "hash", "hash, holder, expires_at"}
	inserted, err := tx.insert(ctx, t, tx.ignoreConflicts(t), rows...)
	if err != nil || inserted == int64(len(rows)) {
		return nil, err
	}

	return tx.holders(ctx, hashes)
}

func (s session) holders(ctx context.Context, hashes []value) (claimHolders, error) {
	holders := claimHolders{}
	return holders, s.eachIn(ctx, func(rows *sql.Rows) error {
		var hash []byte
		var holder int64
		if err := rows.Scan(&hash, &holder); err != nil {
			return err
		}
		holders[link.ClaimHash(hash)] = holder
		return nil
	}, "SELECT hash, holder FROM claims WHERE hash IN {list}", hashes)
}

// undoClaims gives back what failed drafts took, and offers it to the stored ones.
func (tx *transaction) undoClaims(ctx context.Context, holders claimHolders, failed, stored []link.Claim) (released map[link.ClaimHash]bool, err error) {
	released = map[link.ClaimHash]bool{}
	for _, c := range failed {
		if c.Shared || holders.of(c) != c.Value {
			continue
		}
		released[c.Hash] = true
		if err := tx.releaseClaim(ctx, c.Hash, c.Value); err != nil {
			return nil, err
		}
	}
	if len(released) > 0 {
		_, err = tx.takeClaims(ctx, slices.DeleteFunc(stored, func(c link.Claim) bool { return !released[c.Hash] }))
	}
	return released, err
}

func (tx *transaction) releaseClaim(ctx context.Context, hash link.ClaimHash, holder int64) error {
	_, err := tx.exec(ctx, "DELETE FROM claims WHERE hash = ? AND holder = ?", hash[:], holder)
	return err
}

// Hold takes the claims that are free.
func (s *Store) Hold(ctx context.Context, claims []link.Claim) error {
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		_, err := tx.takeClaims(ctx, claims)
		return err
	})
}
