package sqlstore

import (
	"cmp"
	"context"
	"slices"

	"pith/internal/base/fault"
	"pith/internal/link"
)

// insertLinks inserts first and lets the unique indexes find conflicts: claims, then keys, then
// the rest for the drafts that won both. Rows go in sorted, so that transactions seldom deadlock.
func (tx *transaction) insertLinks(ctx context.Context, drafts []*link.Draft) ([]link.Outcome, error) {
	outcomes := make([]link.Outcome, len(drafts))
	holders, err := tx.takeClaims(ctx, claimsOf(drafts))
	if err != nil {
		return nil, err
	}
	gone, err := tx.useDomains(ctx, drafts)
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
	if err := tx.takeKeys(ctx, drafts, outcomes); err != nil {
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
	released, err := tx.undoClaims(ctx, holders, claimsOf(failed), claimsOf(stored))
	if err != nil {
		return nil, err
	}
	for i, o := range outcomes {
		if o.Result == link.ClaimHeld && (o.Holder == 0 || released[drafts[i].Claims[o.Claim].Hash]) {
			outcomes[i] = link.Outcome{Result: link.TryAgain}
		}
	}
	return outcomes, tx.addLinks(ctx, stored)
}

func claimsOf(drafts []*link.Draft) (claims []link.Claim) {
	for _, d := range drafts {
		claims = append(claims, d.Claims...)
	}
	return claims
}

// addLinks writes all but the key and the claims.
func (tx *transaction) addLinks(ctx context.Context, drafts []*link.Draft) error {
	if len(drafts) == 0 {
		return nil
	}
	var links, clicks, tags [][]value
	var news news
	for _, d := range slices.SortedFunc(slices.Values(drafts), func(a, b *link.Draft) int { return cmp.Compare(a.Link.ID, b.Link.ID) }) {
		l := d.Link
		links, clicks = append(links, linkRow(l)), append(clicks, []value{int64(l.ID), l.ImportedClicks, 0, l.ImportedClicks, l.ImportedClicks})
		for _, tag := range l.Tags {
			tags = append(tags, tagRow(l, tag))
		}
		news.links = append(news.links, linkChange{now: l, actor: l.Owner})
		scheme := d.Scheme
		for _, key := range l.Keys() {
			if news.changed(l, key); d.Takes[key] == 0 {
				news.count(scheme, key)
			}
			scheme = link.ForeignScheme
		}
	}
	for _, write := range []struct {
		table table
		rows  [][]value
	}{{linksTable(), links}, {newClicksTable(), clicks}, {tagsTable(), tags}} {
		if _, err := tx.insert(ctx, write.table, "", write.rows...); err != nil {
			return err
		}
	}
	return tx.publish(ctx, news)
}
