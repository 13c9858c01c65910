package linkstore

import (
	"cmp"
	"context"
	"slices"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// insertLinks lets the unique indexes find conflicts, and reads first only for reuse. It inserts claims, then
// keys, then the other rows of the drafts that got both. Rows are inserted in sorted order, so that
// transactions seldom deadlock.
func insertLinks(ctx context.Context, tx *sqldb.Tx, drafts []*link.Draft) ([]link.Outcome, error) {
	outcomes := make([]link.Outcome, len(drafts))
	reusable, err := findReusable(ctx, tx, drafts)
	if err != nil {
		return nil, err
	}
	answered := func(c link.Claim) bool {
		_, found := reusable[c.Hash]
		return found && seeksLink(c)
	}
	holders, err := TakeClaims(ctx, tx, slices.DeleteFunc(claimsOf(drafts), answered))
	if err != nil {
		return nil, err
	}
	gone, err := UseDomains(ctx, tx, domainsOf(drafts))
	if err != nil {
		return nil, err
	}
	for i, d := range drafts {
		if gone[d.Link.Domain] {
			outcomes[i] = link.Outcome{Result: link.Refused, Err: fault.Bad("domain", "%s has just been removed", d.Link.Domain)}
			continue
		}
		for n, c := range d.Claims {
			holder := holders.of(c)
			if answered(c) {
				holder = reusable[c.Hash]
			}
			if c.Exclusive && holder != c.Value {
				outcomes[i] = link.Outcome{Result: link.ClaimHeld, Claim: n, Holder: holder}
				break
			}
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
	released, err := undoClaims(ctx, tx, holders, slices.DeleteFunc(claimsOf(failed), answered), claimsOf(stored))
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

func domainsOf(drafts []*link.Draft) []string {
	names := make([]string, len(drafts))
	for i, d := range drafts {
		names[i] = d.Link.Domain
	}
	return names
}

// claimsOf returns the drafts' claims that need a row.
func claimsOf(drafts []*link.Draft) (claims []link.Claim) {
	for _, d := range drafts {
		for _, c := range d.Claims {
			if needsRow(c) {
				claims = append(claims, c)
			}
		}
	}
	return claims
}

// addLinks writes the rows of drafts whose keys and claims are stored already, and publishes the changes.
func addLinks(ctx context.Context, tx *sqldb.Tx, drafts []*link.Draft, pending ChangeSet) error {
	if len(drafts) == 0 {
		return nil
	}
	slices.SortFunc(drafts, func(a, b *link.Draft) int { return cmp.Compare(a.Link.ID, b.Link.ID) })
	links := make([]*link.Link, len(drafts))
	pending.links, pending.Keys = slices.Grow(pending.links, len(drafts)), slices.Grow(pending.Keys, len(drafts))
	for i, d := range drafts {
		l := d.Link
		links[i], pending.links = l, append(pending.links, linkChange{now: l, actor: l.Owner})
		if d.Change != nil {
			pending.actors = append(pending.actors, d.Change.Actor)
		}
		scheme := d.Scheme
		for _, key := range l.Keys() {
			if pending.keyChanged(l, key); d.Takes[key] == 0 {
				pending.CountKey(scheme, key)
			}
			scheme = link.ForeignScheme
		}
	}
	if err := WriteLinks(ctx, tx, links); err != nil {
		return err
	}
	if err := recordCreations(ctx, tx, drafts); err != nil {
		return err
	}
	return Publish(ctx, tx, pending)
}

// WriteLinks inserts new links with their tags, and the counters of those that have counts.
func WriteLinks(ctx context.Context, tx *sqldb.Tx, links []*link.Link) error {
	rows := make([][]sqldb.Value, len(links))
	var counters, tags [][]sqldb.Value
	for i, l := range links {
		if rows[i] = linkRow(l); hasCounts(l) {
			counters = append(counters, counterRow(l))
		}
		for _, tag := range l.Tags {
			tags = append(tags, tagRow(l, tag))
		}
	}
	for _, write := range []struct {
		table sqldb.Table
		rows  [][]sqldb.Value
	}{{linksTable(), rows}, {countersTable(), counters}, {tagsTable(), tags}} {
		if _, err := tx.Insert(ctx, write.table, "", write.rows...); err != nil {
			return err
		}
	}
	return nil
}
