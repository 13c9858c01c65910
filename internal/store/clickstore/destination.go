package sqlstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"pith/internal/analytics/click"
	"pith/internal/link"
)

// A longer destination is stored once, and visits name it, or a visitor could write 32 KiB a request.
// No URL starts with the names' prefix.
const (
	maxInlineDestination = 300
	destinationPrefix    = "#"
)

type linkText struct {
	link link.ID
	text string
}

// longDestinations holds their names.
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

func (tx *transaction) addDestinations(ctx context.Context, long longDestinations) error {
	var rows [][]value
	for destination, name := range long {
		rows = append(rows, []value{int64(destination.link), name, destination.text})
	}
	t := table{"visit_destinations", "link_id, name", "link_id, name, url"}
	_, err := tx.insert(ctx, t, tx.ignoreConflicts(t), rows...)
	return err
}

// withDestinations puts the long destinations back.
func (s *Store) withDestinations(ctx context.Context, visits []*click.Visit) (_ []*click.Visit, err error) {
	urls := map[linkText]string{}
	for _, v := range visits {
		if named := (linkText{v.Link, v.Destination}); err == nil && strings.HasPrefix(named.text, destinationPrefix) {
			if urls[named] == "" {
				urls[named], err = first(ctx, s.reader, scalar[string], "SELECT url FROM visit_destinations WHERE link_id = ? AND name = ?", int64(v.Link), named.text)
			}
			v.Destination = urls[named]
		}
	}
	return visits, s.dialect.failure(err)
}
