// Package formstore stores which of the dashboard's forms have been submitted, so that a repeated
// submission is answered but not carried out again.
package formstore

import "pith/internal/store/sqldb"

// Store implements once.Store.
type Store struct {
	db *sqldb.DB
}

// New returns the Store on db.
func New(db *sqldb.DB) *Store { return &Store{db: db} }
