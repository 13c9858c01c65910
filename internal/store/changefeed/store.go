// Package changefeed stores the log of changed keys, which every process polls to keep its caches fresh.
// The log has several lanes, each numbered without gaps, so that writers do not wait for one lock.
package changefeed

import "pith/internal/store/sqldb"

// Store reads and trims the feed.
type Store struct {
	db *sqldb.DB
}

// New returns the Store on db.
func New(db *sqldb.DB) *Store { return &Store{db: db} }
