package linkstore

import (
	"context"
	"database/sql"

	"pith/internal/account/audit"
	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/auditstore"
	"pith/internal/store/changefeed"
	"pith/internal/store/sqldb"
)

// Policy returns the disabled owners and the lists of hosts. Links that are on their way to a disabled user count as theirs.
func (s *Store) Policy(ctx context.Context) (*link.Policy, error) {
	p := link.NewPolicy()
	err := s.db.Lookups.Each(ctx, func(rows *sql.Rows) error {
		name, err := sqldb.Scalar[string](rows)
		p.Disabled[name] = true
		return err
	}, "SELECT name FROM users WHERE disabled UNION ALL SELECT h.name FROM hand_overs h JOIN users u ON u.name = h.heir WHERE u.disabled")
	if err == nil {
		err = s.db.Lookups.Each(ctx, func(rows *sql.Rows) error {
			var list link.HostList
			var host string
			err := rows.Scan(&list, &host)
			p.Add(list, host)
			return err
		}, "SELECT list, host FROM listed_hosts")
	}
	return p, s.db.Failure(err)
}

// EditHosts removes hosts from a list, and then adds others.
func (s *Store) EditHosts(ctx context.Context, list link.HostList, add, remove []string, entries ...audit.Entry) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		for _, host := range remove {
			if _, err := tx.Exec(ctx, "DELETE FROM listed_hosts WHERE list = ? AND host = ?", string(list), host); err != nil {
				return err
			}
		}
		if err := AddHosts(ctx, tx, list, add); err != nil {
			return err
		}
		if err := auditstore.Write(ctx, tx, entries...); err != nil {
			return err
		}
		_, err := changefeed.Append(ctx, tx, []resolve.Change{{Key: resolve.PolicyKey}})
		return err
	})
}

// AddHosts adds to a list the hosts that it lacks. The caller announces the change to the policy.
func AddHosts(ctx context.Context, tx *sqldb.Tx, list link.HostList, hosts []string) error {
	rows := make([][]sqldb.Value, len(hosts))
	for i, host := range hosts {
		rows[i] = []sqldb.Value{string(list), host}
	}
	t := sqldb.Table{Name: "listed_hosts", Key: "list, host", Columns: "list, host"}
	_, err := tx.Insert(ctx, t, tx.IgnoreConflicts(t), rows...)
	return err
}

// ScanDestinations visits each link that is not deleted, with only its ID, owner and destinations.
func (s *Store) ScanDestinations(ctx context.Context, visit func(*link.Link)) error {
	l := link.Link{ID: -1}
	for seen := scanPage; seen == scanPage; {
		seen = 0
		err := s.db.Reader.Each(ctx, func(rows *sql.Rows) error {
			err := scanDestinations(rows, &l)
			if seen++; err == nil {
				visit(&l)
			}
			return err
		}, "SELECT "+destinationColumns+" FROM links l WHERE l.id > ? AND l.deleted_at IS NULL ORDER BY l.id LIMIT ?", int64(l.ID), scanPage)
		if err != nil {
			return s.db.Failure(err)
		}
	}
	return nil
}

// destinationColumns are what a link.Policy judges a link by.
const destinationColumns = "l.id, l.owner, l.url, l.controls"

func scanDestinations(rows *sql.Rows, l *link.Link) error {
	var encoded string
	if err := rows.Scan(&l.ID, &l.Owner, &l.URL, &encoded); err != nil {
		return err
	}
	controls, err := link.DecodeControls(encoded)
	if l.Controls = (link.Controls{}); controls != nil {
		l.Controls = *controls
	}
	return err
}
