package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"pith/internal/key/keytext"
	"pith/internal/link"
	"pith/internal/lookup/resolve"
)

const (
	spellingsColumns = "folded, domain, version, link_keys"
	selectSpellings  = "SELECT " + spellingsColumns + " FROM key_spellings"
)

func spellingsTable() table { return table{"key_spellings", "folded, domain", spellingsColumns} }

func spellingsRow(s link.Spellings) []value {
	return []value{s.Folded, s.Domain, s.Version, strings.Join(s.Keys, "\n")}
}

func scanSpellings(rows *sql.Rows) (s link.Spellings, err error) {
	var keys string
	err = rows.Scan(&s.Folded, &s.Domain, &s.Version, &keys)
	s.Keys = lines(keys)
	return s, err
}

func scanSpellingsTarget(rows *sql.Rows) (*link.Target, error) {
	s, err := scanSpellings(rows)
	return s.Target(), err
}

// foldedKey names a row of key_spellings.
type foldedKey struct{ folded, domain string }

// spellingSet gathers keys by the row of key_spellings that must list them.
type spellingSet map[foldedKey][]string

// add ignores a key that needs no listing.
func (set *spellingSet) add(t *link.Target) {
	if !t.Custom {
		return
	}
	row := foldedKey{keytext.Fold(t.Key), t.Domain}
	if row.folded == t.Key || !keytext.Storable(row.folded) {
		return
	}
	if *set == nil {
		*set = spellingSet{}
	}
	(*set)[row] = withSpellings((*set)[row], t.Key)
}

func withSpellings(list []string, keys ...string) []string {
	for _, key := range keys {
		if len(list) <= link.MaxSpellings && !slices.Contains(list, key) {
			list = append(list, key)
		}
	}
	return list
}

// listSpellings adds keys to key_spellings, and returns the changes for the feed. Adding a key twice is harmless.
func (s session) listSpellings(ctx context.Context, set spellingSet) ([]resolve.Change, error) {
	var rows [][]value
	var folds []value
	var changes []resolve.Change
	for _, row := range slices.SortedFunc(maps.Keys(set), func(a, b foldedKey) int {
		return cmp.Or(cmp.Compare(a.folded, b.folded), cmp.Compare(a.domain, b.domain))
	}) {
		rows = append(rows, spellingsRow(link.Spellings{Domain: row.domain, Folded: row.folded, Version: 1, Keys: set[row]}))
		folds, changes = append(folds, row.folded), append(changes, resolve.Change{Key: link.SpellingsAddress(row.domain, row.folded), Version: 1})
	}
	inserted, err := s.insert(ctx, spellingsTable(), s.ignoreConflicts(spellingsTable()), rows...)
	if err != nil || inserted == int64(len(rows)) {
		return changes, err
	}

	var grown []link.Spellings
	err = s.lockIn(ctx, func(rows *sql.Rows) error {
		list, err := scanSpellings(rows)
		if keys := withSpellings(list.Keys, set[foldedKey{list.Folded, list.Domain}]...); len(keys) > len(list.Keys) {
			list.Keys, list.Version = keys, list.Version+1
			grown = append(grown, list)
		}
		return err
	}, selectSpellings+" WHERE folded IN {list} ORDER BY folded, domain", slices.Compact(folds))
	if err != nil {
		return nil, err
	}
	for _, list := range grown {
		if err := s.update(ctx, spellingsTable(), spellingsRow(list)); err != nil {
			return nil, err
		}
		changes = append(changes, resolve.Change{Key: link.SpellingsAddress(list.Domain, list.Folded), Version: list.Version})
	}
	return changes, nil
}

// listAllSpellings fills key_spellings from the keys that are stored already.
func (s session) listAllSpellings(ctx context.Context) error {
	var last link.Target
	for seen := scanPage; seen == scanPage; {
		seen = 0
		var set spellingSet
		after, args := s.beyond("link_key", "domain", ">", last.Key, last.Domain)
		err := s.each(ctx, func(rows *sql.Rows) error {
			err := rows.Scan(&last.Key, &last.Domain, &last.Custom)
			seen++
			set.add(&last)
			return err
		}, "SELECT link_key, domain, custom FROM link_keys WHERE "+after+" ORDER BY link_key, domain LIMIT ?", append(args, scanPage)...)
		if err == nil {
			_, err = s.listSpellings(ctx, set)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
