package linkstore

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"pith/internal/base/delay"
	"pith/internal/link"
	"pith/internal/store/sqldb"
)

const (
	selectTargets = "SELECT k.link_key, k.domain, k.link_id, k.custom, k.deleted, COALESCE(l.version, k.version), COALESCE(l.owner, k.owner), " +
		"COALESCE(l.controls, k.controls), COALESCE(l.url, ''), l.expires_at, COALESCE(l.redirect_status, 0), COALESCE(l.forward_query, FALSE) " +
		"FROM link_keys k LEFT JOIN links l ON l.id = k.link_id AND NOT k.deleted"
	// WhereKey ends the query behind a redirect that is not cached.
	WhereKey = " WHERE k.link_key = ? AND k.domain = ?"
)

var errShardsDisagree = errors.New("a key and its link disagree")

// Target returns nil if the key was never used.
func (s *Store) Target(ctx context.Context, address string) (target *link.Target, err error) {
	if domain, folded, isList := link.SplitSpellingsAddress(address); isList {
		t, err := sqldb.First(ctx, s.db.Lookups, scanSpellingsTarget, selectSpellings+" WHERE folded = ? AND domain = ?", folded, domain)
		return t, s.db.Failure(err)
	}
	domain, key := link.SplitAddress(address)
	if err := eachTarget(ctx, s.db.Lookups, func(t *link.Target) { target = t }, WhereKey, key, domain); err != nil {
		return nil, s.db.Failure(err)
	}
	return target, nil
}

// Recyclable returns generated keys that ended no later than before, oldest first.
func (s *Store) Recyclable(ctx context.Context, domain string, before time.Time, length, limit int) (targets []*link.Target, err error) {
	where := sqldb.Where("k.recyclable_from <= ? AND k.domain = ?", before.UnixMicro(), domain)
	if length > 0 {
		where.Add("k.key_length = ?", length)
	}
	err = eachTarget(ctx, s.db.Reader, func(t *link.Target) { targets = append(targets, t) },
		where.SQL()+" ORDER BY k.recyclable_from LIMIT ?", append(where.Args, limit)...)
	return targets, s.db.Failure(err)
}

// eachTarget visits the targets of the keys that clauses select from link_keys, as k.
func eachTarget(ctx context.Context, s sqldb.Session, visit func(*link.Target), clauses string, args ...sqldb.Value) error {
	if s.Sharded() {
		return eachShardedTarget(ctx, s, visit, clauses, args)
	}
	return s.Each(ctx, func(rows *sql.Rows) error {
		t, err := scanTarget(rows)
		if err == nil {
			visit(t)
		}
		return err
	}, selectTargets+clauses, args...)
}

func scanTarget(rows *sql.Rows) (*link.Target, error) {
	r := link.KeyRecord{Target: &link.Target{}}
	var controls string
	err := rows.Scan(&r.Key, &r.Domain, &r.LinkID, &r.Custom, &r.Deleted, &r.Version, &r.Owner, &controls, &r.URL, sqldb.ScanTime(&r.ExpiresAt), &r.Status, &r.ForwardQuery)
	if err != nil {
		return nil, err
	}
	if r.Controls, err = link.DecodeControls(controls); r.TakenDown() {
		r.TakeDown()
	}
	return r.Target, err
}

// eachShardedTarget reads the keys and then their links, which are on other shards. A commit may come
// between the two reads, or show on one shard first. It then reads both again.
func eachShardedTarget(ctx context.Context, s sqldb.Session, visit func(*link.Target), clauses string, args []sqldb.Value) error {
	for wait := 2 * time.Millisecond; ; wait *= 2 {
		records, err := sqldb.Collect(ctx, s, ScanKey, SelectKeys+clauses, args...)
		if err == nil {
			err = completeFromLinks(ctx, s, records)
		}
		if errors.Is(err, errShardsDisagree) && wait <= sqldb.MaxBackoff && delay.For(ctx, wait) == nil {
			continue
		} else if err != nil {
			return err
		}
		for _, r := range records {
			visit(r.Target)
		}
		return nil
	}
}

// completeFromLinks gives each live key its link's target. It fails if a link does not have its key.
func completeFromLinks(ctx context.Context, s sqldb.Session, records []link.KeyRecord) error {
	live := map[link.ID][]*link.KeyRecord{}
	for i, r := range records {
		if !r.Deleted {
			live[r.LinkID] = append(live[r.LinkID], &records[i])
		}
	}
	err := s.EachIn(ctx, func(rows *sql.Rows) error {
		l, err := ScanLink(rows)
		if err != nil {
			return err
		}
		for _, r := range live[l.ID] {
			if r.Target = l.Record(r.Key, time.Time{}).Target; r.Deleted {
				return errShardsDisagree
			}
		}
		delete(live, l.ID)
		return nil
	}, SelectLinks()+" WHERE l.id IN (?)", sqldb.Int64s(slices.Collect(maps.Keys(live))))
	if err == nil && len(live) > 0 {
		return errShardsDisagree
	}
	return err
}
