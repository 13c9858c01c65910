package linkstore

import (
	"context"
	"database/sql"
	"time"

	"pith/internal/base/delay"
	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/changefeed"
	"pith/internal/store/sqldb"
)

// scanPage is how many rows of a scan one statement reads, so that the scan holds no snapshot for long.
const scanPage = 20_000

// Link returns nil if there is no such link.
func (s *Store) Link(ctx context.Context, id link.ID) (*link.Link, error) {
	for wait := 2 * time.Millisecond; ; wait *= 2 {
		l, err := sqldb.First(ctx, s.db.Lookups, ScanLink, SelectLinks()+" WHERE l.id = ?", int64(id))
		// On Citus, the caller may have read the ID from a shard that showed the commit before this shard does.
		if l != nil || err != nil || !s.db.Sharded() || wait > sqldb.MaxBackoff || delay.For(ctx, wait) != nil {
			return l, s.db.Failure(err)
		}
	}
}

// Links returns the links that exist, in any order.
func (s *Store) Links(ctx context.Context, ids []link.ID) (links []*link.Link, err error) {
	err = s.db.Reader.EachIn(ctx, appendLink(&links), SelectLinks()+" WHERE l.id IN (?)", sqldb.Int64s(ids))
	return links, s.db.Failure(err)
}

func appendLink(to *[]*link.Link) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		l, err := ScanLink(rows)
		*to = append(*to, l)
		return err
	}
}

// KeyCounts returns the number of keys by scheme and length, from running totals.
func (s *Store) KeyCounts(ctx context.Context) (link.KeyCounts, error) {
	counts, err := ReadKeyCounts(ctx, s.db.Reader)
	return counts, s.db.Failure(err)
}

// ReadKeyCounts is Store.KeyCounts on any session.
func ReadKeyCounts(ctx context.Context, s sqldb.Session) (link.KeyCounts, error) {
	return sqldb.Collect(ctx, s, func(rows *sql.Rows) (c link.KeyCount, err error) {
		err = rows.Scan(&c.Scheme, &c.Length, &c.Keys)
		return c, err
	}, "SELECT scheme, key_length, SUM(total) FROM key_counts GROUP BY scheme, key_length ORDER BY scheme, key_length")
}

// ScanKeys visits the address of every key and list of spellings that was committed before the call. It
// may visit later ones too, and some twice.
func (s *Store) ScanKeys(ctx context.Context, visit func(key string)) error {
	if s.db.Sharded() {
		// The feed may show a commit whose keys a shard does not show yet.
		err := changefeed.EachChange(ctx, s.db.Reader, func(c resolve.Change) {
			if !c.IsNotice() {
				visit(c.Key)
			}
		})
		if err != nil {
			return s.db.Failure(err)
		}
	}
	if err := s.scanAddresses(ctx, "link_keys", "link_key", func(domain, key string) { visit(link.Address(domain, key)) }); err != nil {
		return err
	}
	return s.scanAddresses(ctx, "key_spellings", "folded", func(domain, folded string) { visit(link.SpellingsAddress(domain, folded)) })
}

// scanAddresses pages through a table whose primary key is column and domain.
func (s *Store) scanAddresses(ctx context.Context, table, column string, visit func(domain, key string)) error {
	var key, domain string
	for seen := scanPage; seen == scanPage; {
		seen = 0
		after, args := s.db.ComparePair(column, "domain", ">", key, domain)
		err := s.db.Reader.Each(ctx, func(rows *sql.Rows) error {
			if err := rows.Scan(&key, &domain); err != nil {
				return err
			}
			seen++
			visit(domain, key)
			return nil
		}, "SELECT "+column+", domain FROM "+table+" WHERE "+after+" ORDER BY "+column+", domain LIMIT ?", append(args, scanPage)...)
		if err != nil {
			return s.db.Failure(err)
		}
	}
	return nil
}
