// Package settingstore stores the instance's named settings, and the counters from which IDs are leased.
package settingstore

import "pith/internal/store/sqldb"

// Store holds the settings and counters.
type Store struct {
	db *sqldb.DB
}

// New returns the Store on db.
func New(db *sqldb.DB) *Store { return &Store{db: db} }
