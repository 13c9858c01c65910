// Package clickstore stores clicks. They are appended to a journal in batches, and later folded: turned into
// visits, counters and roll-ups (the totals of a day or a quarter of an hour), which reports read.
package clickstore

import "pith/internal/store/sqldb"

// Store holds the clicks.
type Store struct {
	db *sqldb.DB
}

// New returns the Store on db.
func New(db *sqldb.DB) *Store { return &Store{db: db} }
