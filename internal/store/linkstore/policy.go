package sqlstore

import (
	"context"
	"database/sql"

	"pith/internal/link"
	"pith/internal/lookup/resolve"
)

// Policy returns the disabled owners and the lists of hosts.
func (s *Store) Policy(ctx context.Context) (*link.Policy, error) {
	p := &link.Policy{Disabled: link.Set{}, Block: link.Set{}, Allow: link.Set{}}
	err := s.lookups.each(ctx, func(rows *sql.Rows) error {
		name, err := scalar[string](rows)
		p.Disabled[name] = true
		return err
	}, "SELECT name FROM users WHERE disabled")
	if err == nil {
		err = s.lookups.each(ctx, func(rows *sql.Rows) error {
			var list link.HostList
			var host string
			err := rows.Scan(&list, &host)
			p.Hosts(list)[host] = true
			return err
		}, "SELECT list, host FROM listed_hosts")
	}
	return p, s.dialect.failure(err)
}

// EditHosts removes hosts from a list, and then adds others.
func (s *Store) EditHosts(ctx context.Context, list link.HostList, add, remove []string) error {
	rows := make([][]value, len(add))
	for i, host := range add {
		rows[i] = []value{string(list), host}
	}
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		for _, host := range remove {
			if _, err := tx.exec(ctx, "DELETE FROM listed_hosts WHERE list = ? AND host = ?", string(list), host); err != nil {
				return err
			}
		}
		t := table{"listed_hosts", "list, host", "list, host"}
		if _, err := tx.insert(ctx, t, tx.ignoreConflicts(t), rows...); err != nil {
			return err
		}
		_, err := tx.announce(ctx, []resolve.Change{{Key: resolve.PolicyKey}})
		return err
	})
}

// ScanDestinations visits the URL and the Controls of each link that is not deleted.
func (s *Store) ScanDestinations(ctx context.Context, visit func(*link.Settings)) error {
	after := int64(-1)
	for seen := scanPage; seen == scanPage; {
		seen = 0
		err := s.reader.each(ctx, func(rows *sql.Rows) error {
			var settings link.Settings
			var encoded string
			if err := rows.Scan(&after, &settings.URL, &encoded); err != nil {
				return err
			}
			controls, err := link.DecodeControls(encoded)
			if controls != nil {
				settings.Controls = *controls
			}
			seen++
			visit(&settings)
			return err
		}, "SELECT id, url, controls FROM links WHERE id > ? AND deleted_at IS NULL ORDER BY id LIMIT ?", after, scanPage)
		if err != nil {
			return s.dialect.failure(err)
		}
	}
	return nil
}
