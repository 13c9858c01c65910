// Package accountstore stores users, teams and credentials.
package accountstore

import "pith/internal/store/sqldb"

// Store holds the accounts.
type Store struct {
	db *sqldb.DB
}

// New returns the Store on db.
func New(db *sqldb.DB) *Store { return &Store{db: db} }
