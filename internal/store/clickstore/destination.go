package clickstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"strings"

	"pith/internal/analytics/click"
	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// A destination longer than maxInlineDestination is stored once, and visits refer to it by a name made
// from its hash. Otherwise each visit could write 32 KiB. No URL starts with destinationPrefix.
const (
	maxInlineDestination = 300
	destinationPrefix    = "#"
)

type linkText struct {
	link link.ID
	text string
}

// longDestinations maps each long destination of a link to its name.
type longDestinations map[linkText]string

// name returns what to store as the visit's destination.
func (long longDestinations) name(v *click.Visit) string {
	if len(v.Destination) <= maxInlineDestination {
		return v.Destination
	}
	destination := linkText{v.Link, v.Destination}
	if long[destination] == "" {
		sum := sha256.Sum256([]byte(v.Destination))
		long[destination] = destinationPrefix + hex.EncodeToString(sum[:16])
	}
	return long[destination]
}

func addDestinations(ctx context.Context, tx *sqldb.Tx, long longDestinations) error {
	var rows [][]sqldb.Value
	for destination, name := range long {
		rows = append(rows, []sqldb.Value{int64(destination.link), name, destination.text})
	}
	t := sqldb.Table{Name: "visit_destinations", Key: "link_id, name", Columns: "link_id, name, url"}
	_, err := tx.Insert(ctx, t, tx.IgnoreConflicts(t), rows...)
	return err
}

// withDestinations replaces the names of long destinations with their URLs.
func (s *Store) withDestinations(ctx context.Context, visits []*click.Visit) (_ []*click.Visit, err error) {
	urls := map[linkText]string{}
	for _, v := range visits {
		if named := (linkText{v.Link, v.Destination}); err == nil && strings.HasPrefix(named.text, destinationPrefix) {
			if urls[named] == "" {
				urls[named], err = sqldb.First(ctx, s.db.Reader, sqldb.Scalar[string], "SELECT url FROM visit_destinations WHERE link_id = ? AND name = ?", int64(v.Link), named.text)
			}
			v.Destination = urls[named]
		}
	}
	return visits, s.db.Failure(err)
}

// EachVisit passes on every visit of some links, with its whole destination, ordered by link.
func EachVisit(ctx context.Context, s sqldb.Session, links sqldb.List, visit func(*click.Visit) error) error {
	long := map[linkText]string{}
	err := s.Each(ctx, func(rows *sql.Rows) error {
		var named linkText
		var url string
		err := rows.Scan(&named.link, &named.text, &url)
		long[named] = url
		return err
	}, "SELECT link_id, name, url FROM visit_destinations WHERE link_id IN (?)", links)
	if err != nil {
		return err
	}
	return eachPack(ctx, s, func(p *click.Pack) (failure error) {
		err := p.Each(func(v *click.Visit) {
			if v.Destination = cmp.Or(long[linkText{v.Link, v.Destination}], v.Destination); failure == nil {
				failure = visit(new(*v))
			}
		})
		return cmp.Or(failure, err)
	}, " WHERE link_id IN (?) ORDER BY link_id, id", links)
}
