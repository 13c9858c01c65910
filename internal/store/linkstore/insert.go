package linkstore

import (
	"cmp"
	"context"
	"slices"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// insertLinks inserts without reading first, and lets the unique indexes find conflicts: claims, then
// keys, then the other rows of the drafts that got both. Rows are inserted in sorted order, so that
// transactions seldom deadlock.
func insertLinks(ctx context.Context, tx *sqldb.Tx, drafts []*link.Draft) ([]link.Outcome, error) {
	outcomes := make([]link.Outcome, len(drafts))
	holders, err := TakeClaims(ctx, tx, claimsOf(drafts))
	if err != nil {
		return nil, err
	}
	gone, err := UseDomains(ctx, tx, drafts)
	if err != nil {
		return nil, err
	}
	for i, d := range drafts {
		if gone[d.Link.Domain] {
			outcomes[i] = link.Outcome{Result: link.Refused, Err: fault.Bad("domain", "%s has just been removed", d.Link.Domain)}
			continue
		}
		lost := slices.IndexFunc(d.Claims, func(c link.Claim) bool { return c.Exclusive && holders.of(c) != c.Value })
		if lost >= 0 {
			outcomes[i] = link.Outcome{Result: link.ClaimHeld, Claim: lost, Holder: holders.of(d.Claims[lost])}
		}
	}
	var pending ChangeSet
	if err := takeKeys(ctx, tx, drafts, outcomes, &pending); err != nil {
		return nil, err
	}

	var stored, failed []*link.Draft
	for i, d := range drafts {
		if outcomes[i].Result == link.Stored {
			stored = append(stored, d)
		} else {
			failed = append(failed, d)
		}
	}
	released, err := undoClaims(ctx, tx, holders, claimsOf(failed), claimsOf(stored))
	if err != nil {
		return nil, err
	}
	for i, o := range outcomes {
		if o.Result == link.ClaimHeld && (o.Holder == 0 || released[drafts[i].Claims[o.Claim].Hash]) {
			outcomes[i] = link.Outcome{Result: link.TryAgain}
		}
	}
	return outcomes, addLinks(ctx, tx, stored, pending)
}

func claimsOf(drafts []*link.Draft) (claims []link.Claim) {
	for _, d := range drafts {
		claims = append(claims, d.Claims...)
	}
	return claims
}

// addLinks writes the rows of drafts whose keys and claims are stored already, and publishes the changes.
func addLinks(ctx context.Context, tx *sqldb.Tx, drafts []*link.Draft, pending ChangeSet) error {
	if len(drafts) == 0 {
		return nil
	}
	var links, clicks, tags [][]sqldb.Value
	for _, d := range slices.SortedFunc(slices.Values(drafts), func(a, b *link.Draft) int { return cmp.Compare(a.Link.ID, b.Link.ID) }) {
		l := d.Link
		links, clicks = append(links, LinkRow(l)), append(clicks, []sqldb.Value{int64(l.ID), l.ImportedClicks, 0, l.ImportedClicks, l.ImportedClicks})
		for _, tag := range l.Tags {
			tags = append(tags, TagRow(l, tag))
		}
		pending.links = append(pending.links, linkChange{now: l, actor: l.Owner})
		scheme := d.Scheme
		for _, key := range l.Keys() {
			if pending.keyChanged(l, key); d.Takes[key] == 0 {
				pending.CountKey(scheme, key)
			}
			scheme = link.ForeignScheme
		}
	}
	for _, write := range []struct {
		table sqldb.Table
		rows  [][]sqldb.Value
	}{{LinksTable(), links}, {newClicksTable(), clicks}, {TagsTable(), tags}} {
		if _, err := tx.Insert(ctx, write.table, "", write.rows...); err != nil {
			return err
		}
	}
	return Publish(ctx, tx, pending)
}
