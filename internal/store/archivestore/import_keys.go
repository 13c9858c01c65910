package archivestore

import (
	"cmp"
	"context"
	"slices"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/linkstore"
	"pith/internal/store/sqldb"
	"pith/internal/transfer/archive"
)

// RestoreKeys writes the links and the tombstones.
func RestoreKeys(ctx context.Context, tx *sqldb.Tx, rows []archive.Row, pending *linkstore.ChangeSet) error {
	keys := tableRows{Table: linkstore.KeysTable()}
	var links []*link.Link
	var claims []link.Claim
	var domains []string
	addKey := func(r link.KeyRecord, scheme string) {
		keys.add(linkstore.KeyRow(r)...)
		pending.AddSpelling(r.Target)
		pending.Keys, domains = append(pending.Keys, resolve.Change{Key: r.Address(), Version: r.Version}), append(domains, r.Domain)
		if scheme != "" {
			pending.CountKey(scheme, r.Key)
		}
	}
	for _, row := range rows {
		if row.Tombstone != nil {
			addKey(*row.Tombstone, row.Scheme)
		}
		l := row.Link
		if l == nil {
			continue
		}
		for _, key := range l.Keys() {
			if addKey(l.Record(key, l.CreatedAt), row.Scheme); row.Scheme != "" {
				row.Scheme = link.ForeignScheme
			}
		}
		pending.AddRestored(l)
		if links = append(links, l); l.Scope != "" { // no other claim of a link needs a row
			claims = append(claims, l.Claims()...)
		}
	}
	if err := restoreClaims(ctx, tx, claims); err != nil {
		return err
	}
	gone, err := linkstore.UseDomains(ctx, tx, domains)
	if err != nil {
		return err
	}
	for name := range gone {
		if gone[name] {
			return fault.New(fault.Conflict, "", "the domain %s has been removed since the import began; add it again", name)
		}
	}
	if n, err := tx.Insert(ctx, keys.Table, tx.IgnoreConflicts(keys.Table), keys.rows...); err != nil {
		return err
	} else if n < int64(len(keys.rows)) {
		return link.ErrKeyTaken
	}
	return linkstore.WriteLinks(ctx, tx, links)
}

// restoreClaims takes the claims of restored links. Of the links that were made for one row of a sheet, the latest
// has replaced the others, so it gets the row's claim.
func restoreClaims(ctx context.Context, tx *sqldb.Tx, claims []link.Claim) error {
	holders, err := linkstore.TakeClaims(ctx, tx, claims)
	var later []link.Claim
	for _, c := range claims {
		if c.Evict = holders[c.Hash]; c.Kind == link.RowClaim && c.Evict != 0 && c.Evict < c.Value {
			later = append(later, c)
		}
	}
	if err != nil || len(later) == 0 {
		return err
	}
	slices.SortFunc(later, func(a, b link.Claim) int { return cmp.Compare(b.Value, a.Value) })
	_, err = linkstore.TakeClaims(ctx, tx, later)
	return err
}
