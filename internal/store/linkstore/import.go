package sqlstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"pith/internal/analytics/click"
	"pith/internal/link"
)

// newClicksTable is for a new link, whose only clicks are those that it was imported with.
func newClicksTable() table {
	return table{"link_clicks", "link_id", "link_id, clicks, bot_clicks, free_clicks, imported_clicks"}
}

// Targets returns, by address, those of the keys that were ever used, without their rules and variants.
func (s *Store) Targets(ctx context.Context, addresses []string) (map[string]*link.Target, error) {
	keys, folds := map[string][]value{}, map[string][]value{} // by domain
	for _, address := range addresses {
		if domain, folded, isList := link.SplitSpellingsAddress(address); isList {
			folds[domain] = append(folds[domain], folded)
		} else {
			domain, key := link.SplitAddress(address)
			keys[domain] = append(keys[domain], key)
		}
	}
	targets := map[string]*link.Target{}
	read := func(byDomain map[string][]value, scan func(*sql.Rows) (*link.Target, error), query string) error {
		for domain, list := range byDomain {
			err := s.reader.eachIn(ctx, func(rows *sql.Rows) error {
				t, err := scan(rows)
				if t.Controls != nil {
					t.Controls.Rules, t.Controls.Variants = nil, nil
				}
				targets[t.Address()] = t
				return err
			}, query+" IN {list} AND domain = ?", list, domain)
			if err != nil {
				return s.dialect.failure(err)
			}
		}
		return nil
	}
	if err := read(keys, scanTarget, "SELECT "+targetColumns+" FROM link_keys WHERE link_key"); err != nil {
		return nil, err
	}
	return targets, read(folds, scanSpellingsTarget, selectSpellings+" WHERE folded")
}

// Holders returns the values of those of the claims that are held.
func (s *Store) Holders(ctx context.Context, hashes []link.ClaimHash) (map[link.ClaimHash]int64, error) {
	list := make([]value, len(hashes))
	for i := range hashes {
		list[i] = hashes[i][:]
	}
	holders, err := s.reader.holders(ctx, list)
	return holders, s.dialect.failure(err)
}

// SetImportedClicks replaces each link's imported total, and moves the counts that include it.
func (s *Store) SetImportedClicks(ctx context.Context, totals map[link.ID]int64) error {
	return s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
		for _, id := range slices.Sorted(maps.Keys(totals)) {
			// MySQL assigns from left to right, so the columns that are read come last.
			_, err := tx.exec(ctx, "UPDATE link_clicks SET clicks = clicks - imported_clicks + ?, "+
				"free_clicks = free_clicks - imported_clicks - erased_imports + ?, imported_clicks = ?, erased_imports = 0 WHERE link_id = ?", totals[id], totals[id], totals[id], int64(id))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// ImportedVisits returns how many visits have been imported for each of the seconds that has any.
func (s *Store) ImportedVisits(ctx context.Context, past *click.Past) (map[click.Second]int64, error) {
	had, err := s.reader.importedVisits(ctx, past)
	return had, s.dialect.failure(err)
}

func (s session) importedVisits(ctx context.Context, past *click.Past) (map[click.Second]int64, error) {
	times, had := map[link.ID][]value{}, map[click.Second]int64{}
	for _, second := range past.Seconds() {
		times[second.Link] = append(times[second.Link], second.At)
	}
	for id, list := range times {
		err := s.eachIn(ctx, func(rows *sql.Rows) error {
			var at, visits int64
			err := rows.Scan(&at, &visits)
			had[click.Second{Link: id, At: at}] = visits
			return err
		}, "SELECT unix_second, visits FROM imported_visits WHERE "+s.byBothKeys("unix_second", "link_id"), list, int64(id))
		if err != nil {
			return nil, err
		}
	}
	return had, nil
}

// ImportVisits stores those of the visits that it has not had before, and returns their number.
func (s *Store) ImportVisits(ctx context.Context, past *click.Past) (added int, err error) {
	err = s.writeInBackground(ctx, func(ctx context.Context, tx *transaction) error {
		// Imports take turns as folds do, so that two of them cannot both add a visit.
		if _, err := tx.lease(ctx, visitCounter, 1, 1); err != nil {
			return err
		}
		had, err := tx.importedVisits(ctx, past)
		if err != nil {
			return err
		}
		load, raised := past.Beyond(had)
		if added = len(load.Visits); added == 0 {
			return nil
		}
		var rows [][]value
		for second, visits := range raised {
			rows = append(rows, []value{int64(second.Link), second.At, visits})
		}
		t := table{"imported_visits", "link_id, unix_second", "link_id, unix_second, visits"}
		if _, err := tx.insert(ctx, t, tx.upsert(t, "visits = {new.visits}"), rows...); err != nil {
			return err
		}
		return tx.fold(ctx, load)
	})
	return added, err
}
