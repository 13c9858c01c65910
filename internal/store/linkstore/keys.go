package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"unicode/utf8"

	"pith/internal/link"
	"pith/internal/lookup/resolve"
)

// takeKeys writes the keys of each draft that has not failed yet, or marks it KeyTaken.
func (tx *transaction) takeKeys(ctx context.Context, drafts []*link.Draft, outcomes []link.Outcome) error {
	var plain []int // those with one key, and that a new one
	for i, d := range drafts {
		switch {
		case outcomes[i].Result != link.Stored:
		case len(d.Link.Aliases) == 0 && d.Takes[d.Link.Key] == 0:
			plain = append(plain, i)
		default:
			taken, err := tx.takeAll(ctx, d.Link, d.Link.Keys(), d.Takes)
			if err != nil {
				return err
			}
			if taken != "" {
				outcomes[i] = link.Outcome{Result: link.KeyTaken, Key: taken}
			}
		}
	}
	slices.SortStableFunc(plain, func(a, b int) int {
		return cmp.Or(cmp.Compare(drafts[a].Link.Key, drafts[b].Link.Key), cmp.Compare(drafts[a].Link.Domain, drafts[b].Link.Domain))
	})
	rows, keys := make([][]value, len(plain)), make([]value, len(plain))
	for n, i := range plain {
		l := drafts[i].Link
		rows[n], keys[n] = keyRow(l.Record(l.Key, l.CreatedAt)), l.Key
	}
	inserted, err := tx.insert(ctx, keysTable(), tx.ignoreConflicts(keysTable()), rows...)
	if err == nil && inserted < int64(len(rows)) {
		err = tx.markTaken(ctx, drafts, outcomes, plain, keys)
	}
	for _, i := range plain {
		if outcomes[i].Result == link.Stored {
			tx.spellings.add(drafts[i].Link.Target())
		}
	}
	return err
}

// markTaken sets the outcome of each draft in plain whose key went to another link.
func (tx *transaction) markTaken(ctx context.Context, drafts []*link.Draft, outcomes []link.Outcome, plain []int, keys []value) error {
	holders := map[link.ID]bool{}
	err := tx.eachIn(ctx, func(rows *sql.Rows) error {
		id, err := scalar[link.ID](rows)
		holders[id] = true
		return err
	}, "SELECT link_id FROM link_keys WHERE link_key IN {list}", keys)
	for _, i := range plain {
		if l := drafts[i].Link; !holders[l.ID] {
			outcomes[i] = link.Outcome{Result: link.KeyTaken, Key: l.Key}
		}
	}
	return err
}

// takeAll gives l all of keys, or else none and returns the first that is taken.
func (tx *transaction) takeAll(ctx context.Context, l *link.Link, keys []string, takes link.Takes) (taken string, err error) {
	const whereKey = " FROM link_keys WHERE link_key = ? AND domain = ?"
	var inserted []string
	for _, key := range keys {
		var got bool
		if version := takes[key]; version != 0 {
			found, err := first(ctx, tx.session, scalar[int64], "SELECT version"+whereKey+tx.forUpdate, key, l.Domain)
			if got = found == version; err != nil {
				return "", err
			}
		} else {
			n, err := tx.insert(ctx, keysTable(), tx.ignoreConflicts(keysTable()), keyRow(l.Record(key, l.CreatedAt)))
			if got = n == 1; err != nil {
				return "", err
			}
			if got {
				inserted = append(inserted, key)
			}
		}
		if !got {
			for _, undone := range inserted {
				if _, err := tx.exec(ctx, "DELETE"+whereKey, undone, l.Domain); err != nil {
					return "", err
				}
			}
			return key, nil
		}
	}
	for _, key := range keys {
		record := l.Record(key, l.CreatedAt)
		tx.spellings.add(record.Target)
		if takes[key] != 0 {
			if err := tx.update(ctx, keysTable(), keyRow(record)); err != nil {
				return "", err
			}
		}
	}
	return "", nil
}

// news gathers what a transaction has done to keys.
type news struct {
	changes []resolve.Change
	links   []linkChange
	added   map[link.KeyCount]int64
}

func (n *news) changed(l *link.Link, key string) {
	n.changes = append(n.changes, resolve.Change{Key: link.Address(l.Domain, key), Version: l.Version})
}

func (n *news) count(scheme, key string) {
	if n.added == nil {
		n.added = map[link.KeyCount]int64{}
	}
	n.added[link.KeyCount{Scheme: scheme, Length: utf8.RuneCountInString(key)}]++
}

// publish ends a transaction: it marks new limits, lists spellings, appends to the feed, fills the
// outboxes, and adds to the census.
func (tx *transaction) publish(ctx context.Context, n news) error {
	if err := tx.markNewLimits(ctx, n.links); err != nil {
		return err
	}
	lists, err := tx.listSpellings(ctx, tx.spellings)
	if err != nil {
		return err
	}
	lane, err := tx.announce(ctx, append(n.changes, lists...))
	if err == nil {
		err = tx.fillOutboxes(ctx, n.links)
	}
	if err != nil {
		return err
	}
	var counts [][]value
	for kind, keys := range n.added {
		counts = append(counts, []value{lane, kind.Scheme, kind.Length, keys})
	}
	t := table{"key_counts", "lane, scheme, key_length", "lane, scheme, key_length, total"}
	_, err = tx.insert(ctx, t, tx.upsert(t, "total = {old.total} + {new.total}"), counts...)
	return err
}
