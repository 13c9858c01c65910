package restore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"pith/internal/account"
	"pith/internal/link"
	"pith/internal/store/engine"
	"pith/internal/store/linkstore"
	"pith/internal/store/schema"
	"pith/internal/store/sqldb"
)

// replaced is the database whose place a restored backup takes. It is only read, never migrated, so every
// query on it must name only columns that format 1 has, or check format first.
type replaced struct {
	sqldb.Session
	db *sqldb.DB
	// format is 0 if it cannot be read.
	format int
}

func openReplaced(ctx context.Context, address string) (*replaced, error) {
	e, err := engine.Choose(address, true)
	if err != nil {
		return nil, err
	}
	db := sqldb.Open(ctx, e, time.Now)
	r := &replaced{Session: db.Lookups, db: db}
	// Any other failure shows again when the tables are read.
	switch r.format, err = schema.WholeFormat(ctx, db); {
	case errors.Is(err, sqldb.ErrUnfinishedUpgrade):
		r.close()
		return nil, fmt.Errorf("the database that is replaced cannot be read, since %w", err)
	case r.format == 1:
		r.Session = r.Verbatim()
	}
	return r, nil
}

func (r *replaced) close() { _ = r.db.Close() } // nothing was written

// unreadableError is a failure to read the replaced database, and not the restored one.
type unreadableError struct{ error }

func (e unreadableError) Unwrap() error { return e.error }

func unreadable(err error) error {
	if err == nil {
		return nil
	}
	return unreadableError{err}
}

// readBoth reads the same thing from the replaced database and from the restored one.
func readBoth[T any](r *reconciliation, read func(sqldb.Session) (T, error)) (old, restored T, err error) {
	if old, err = read(r.old.Session); err != nil {
		return old, restored, unreadable(err)
	}
	restored, err = read(r.store.DB.Reader)
	return old, restored, err
}

// readMap reads a small table into a map.
func readMap[K comparable, V any](ctx context.Context, s sqldb.Session, scan func(*sql.Rows) (K, V, error), query string, args ...sqldb.Value) (map[K]V, error) {
	all := map[K]V{}
	return all, s.Each(ctx, func(rows *sql.Rows) error {
		k, v, err := scan(rows)
		all[k] = v
		return err
	}, query, args...)
}

func scanPair[K comparable, V any](rows *sql.Rows) (k K, v V, err error) {
	err = rows.Scan(&k, &v)
	return k, v, err
}

// lastActive estimates when the database was last in use, at most a day too early, or returns the zero
// time. It takes the later of the last commit in the feed and the day before the last visitor secret. Only
// a server trims the feed, and a running server stores tomorrow's secret.
func lastActive(ctx context.Context, s sqldb.Session) (time.Time, error) {
	scan := func(rows *sql.Rows) (t time.Time, err error) {
		err = rows.Scan(sqldb.ScanTime(&t))
		return t, err
	}
	written, feedErr := sqldb.First(ctx, s, scan, "SELECT MAX(written_at) FROM feed")
	tomorrow, secretErr := sqldb.First(ctx, s, scan, "SELECT MAX(valid_on) FROM visitor_secrets")
	if today := tomorrow.AddDate(0, 0, -1); today.After(written) {
		written = today
	}
	return written, errors.Join(feedErr, secretErr)
}

const selectFormat1Links = "SELECT l.id, l.domain, l.link_key, l.aliases, l.origin, l.generated_key, l.owner, l.team, l.created_at, " +
	"l.version, l.deleted_at, l.expires_at, l.redirect_status, l.forward_query, l.external_id, l.url, l.title, l.notes, l.tags, " +
	"l.controls, l.spent, COALESCE(c.clicks, 0), COALESCE(c.free_clicks, 0)" + linkstore.FromLinks

func scanFormat1Link(rows *sql.Rows) (*link.Link, error) {
	l := &link.Link{}
	var team, externalID sql.NullString
	var aliases, tags, encoded string
	err := rows.Scan(&l.ID, &l.Domain, &l.Key, &aliases, &l.Origin, &l.Generated, &l.Owner, &team, sqldb.ScanTime(&l.CreatedAt),
		&l.Version, sqldb.ScanTime(&l.DeletedAt), sqldb.ScanTime(&l.ExpiresAt), &l.RedirectStatus, &l.ForwardQuery, &externalID, &l.URL, &l.Title, &l.Notes, &tags,
		&encoded, &l.Spent, &l.Clicks, &l.FreeClicks)
	if err != nil {
		return nil, err
	}
	l.Team, l.ExternalID, l.Aliases, l.Tags = team.String, externalID.String, sqldb.Lines(aliases), sqldb.Lines(tags)
	controls, err := link.DecodeControls(encoded)
	if controls != nil {
		l.Controls = *controls
	}
	return l, err
}

// completeKeys gives each live key the version, owner and controls that, after format 1, only its link has.
// A key whose link cannot be read is left at version 1, as the operator's.
func completeKeys(ctx context.Context, s sqldb.Session, records []link.KeyRecord) error {
	live := map[link.ID][]*link.Target{}
	for _, r := range records {
		if r.Version == 0 {
			r.Version, r.Owner, live[r.LinkID] = 1, account.Operator, append(live[r.LinkID], r.Target)
		}
	}
	return s.EachIn(ctx, func(rows *sql.Rows) error {
		var l link.Link
		var encoded string
		if err := rows.Scan(&l.ID, &l.Version, &l.Owner, &encoded); err != nil {
			return err
		}
		controls, err := link.DecodeControls(encoded)
		for _, t := range live[l.ID] {
			t.Version, t.Owner, t.Controls = l.Version, l.Owner, controls
		}
		return err
	}, "SELECT id, version, owner, controls FROM links WHERE id IN (?)", sqldb.Int64s(slices.Sorted(maps.Keys(live))))
}

// keyRecords returns the rows of some keys, on every domain, by address.
func keyRecords(ctx context.Context, s sqldb.Session, keys []sqldb.Value) (map[string]link.KeyRecord, error) {
	records := map[string]link.KeyRecord{}
	err := s.EachIn(ctx, func(rows *sql.Rows) error {
		record, err := linkstore.ScanKey(rows)
		records[record.Address()] = record
		return err
	}, linkstore.SelectKeys+" WHERE link_key IN (?)", keys)
	if err != nil {
		return nil, err
	}
	return records, completeKeys(ctx, s, slices.Collect(maps.Values(records)))
}
