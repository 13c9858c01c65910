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

// DomainsTable holds the domains.
func DomainsTable() sqldb.Table {
	return sqldb.Table{Name: "domains", Key: "name", Columns: "name, root_url, not_found_url, default_keys, is_directory, directory_team, apps, history"}
}

// domainRow returns a domain's values for the columns of DomainsTable.
func domainRow(d link.Domain) []sqldb.Value {
	return []sqldb.Value{d.Name, d.RootURL, d.NotFoundURL, d.DefaultKeys, d.Directory, d.DirectoryTeam, d.Apps.Encode(), d.History.Encode()}
}

// ScanDomain reads the columns of DomainsTable.
func ScanDomain(rows *sql.Rows) (d link.Domain, err error) {
	var apps, history sql.NullString
	if err = rows.Scan(&d.Name, &d.RootURL, &d.NotFoundURL, &d.DefaultKeys, &d.Directory, &d.DirectoryTeam, &apps, &history); err == nil {
		d.Apps, err = link.DecodeApps(apps.String)
	}
	if err == nil {
		d.History, err = link.DecodeDomainHistory(history.String)
	}
	return d, err
}

// SaveDomain adds a domain, or replaces its settings.
func SaveDomain(ctx context.Context, tx *sqldb.Tx, d link.Domain) error {
	_, err := tx.Insert(ctx, DomainsTable(), tx.Upsert(DomainsTable(), "root_url = {new.root_url}, not_found_url = {new.not_found_url}, "+
		"default_keys = {new.default_keys}, is_directory = {new.is_directory}, directory_team = {new.directory_team}, apps = {new.apps}, history = {new.history}"), domainRow(d))
	return err
}

// Domains returns every domain.
func (s *Store) Domains(ctx context.Context) (link.Domains, error) {
	domains, err := ReadDomains(ctx, s.db.Lookups)
	return domains, s.db.Failure(err)
}

// ReadDomains returns every domain, including the first one.
func ReadDomains(ctx context.Context, s sqldb.Session) (link.Domains, error) {
	domains := link.Domains{"": {}}
	err := s.Each(ctx, func(rows *sql.Rows) error {
		d, err := ScanDomain(rows)
		domains[d.Name] = &d
		return err
	}, "SELECT "+DomainsTable().Columns+" FROM domains")
	return domains, err
}

// changeDomains runs change in a transaction. If change reports that it changed something, every node is
// told through the change feed.
func (s *Store) changeDomains(ctx context.Context, entries []audit.Entry, change func(context.Context, *sqldb.Tx) (bool, error)) (changed bool, err error) {
	err = s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) (err error) {
		if changed, err = change(ctx, tx); changed && err == nil {
			err = auditstore.Write(ctx, tx, entries...)
		}
		if changed && err == nil {
			_, err = changefeed.Append(ctx, tx, []resolve.Change{{Key: resolve.DomainsKey}})
		}
		return err
	})
	return changed && err == nil, err
}

// AddDomain reports false if the name is taken.
func (s *Store) AddDomain(ctx context.Context, d link.Domain, entries ...audit.Entry) (bool, error) {
	return s.changeDomains(ctx, entries, func(ctx context.Context, tx *sqldb.Tx) (bool, error) {
		n, err := tx.Insert(ctx, DomainsTable(), tx.IgnoreConflicts(DomainsTable()), domainRow(d))
		return n > 0, err
	})
}

// EditDomain sets the fields that are not nil.
func (s *Store) EditDomain(ctx context.Context, name string, f link.DomainFields, entries ...audit.Entry) error {
	_, err := s.changeDomains(ctx, entries, func(ctx context.Context, tx *sqldb.Tx) (bool, error) {
		if name == "" { // the first domain has a row only once it has been edited
			if _, err := tx.Insert(ctx, DomainsTable(), tx.IgnoreConflicts(DomainsTable()), domainRow(link.Domain{})); err != nil {
				return false, err
			}
		}
		found, err := sqldb.Collect(ctx, tx.Session, ScanDomain, "SELECT "+DomainsTable().Columns+" FROM domains WHERE name = ?"+tx.ForUpdate(), name)
		if err != nil || len(found) == 0 {
			return false, err
		}
		f.Apply(&found[0])
		return true, SaveDomain(ctx, tx, found[0])
	})
	return err
}

// RemoveDomain reports false, and does nothing, if the domain has ever had a key.
func (s *Store) RemoveDomain(ctx context.Context, name string, entries ...audit.Entry) (bool, error) {
	return s.changeDomains(ctx, entries, func(ctx context.Context, tx *sqldb.Tx) (bool, error) {
		n, err := tx.Exec(ctx, "DELETE FROM domains WHERE name = ? AND NOT has_keys", name)
		if n > 0 && err == nil {
			err = tx.DeleteRows(ctx, qrStylesTable(), []sqldb.Value{name})
		}
		return n > 0, err
	})
}

// UseDomains marks domains as having keys, and returns the domains that have been removed
// meanwhile. Setting the mark locks the row, so a concurrent RemoveDomain either comes first or sees the
// mark.
func UseDomains(ctx context.Context, tx *sqldb.Tx, names []string) (gone map[string]bool, err error) {
	gone = map[string]bool{}
	for _, name := range names {
		if _, done := gone[name]; done || name == "" {
			continue
		}
		const selectMarked = "SELECT has_keys FROM domains WHERE name = ?"
		marked, err := sqldb.First(ctx, tx.Session, sqldb.Scalar[bool], selectMarked, name)
		if err == nil && !marked {
			if _, err = tx.Exec(ctx, "UPDATE domains SET has_keys = TRUE WHERE name = ? AND NOT has_keys", name); err == nil {
				marked, err = sqldb.First(ctx, tx.Session, sqldb.Scalar[bool], selectMarked, name)
			}
		}
		if gone[name] = !marked; err != nil {
			return nil, err
		}
	}
	return gone, nil
}
