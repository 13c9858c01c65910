// Package archivestore reads a whole database for an export, and writes the rows of an imported export file.
// Package archive has the file format.
package archivestore

import "pith/internal/store/sqldb"

// Store exports and imports the rows of every other store.
type Store struct {
	db *sqldb.DB
}

// New returns the Store on db.
func New(db *sqldb.DB) *Store { return &Store{db: db} }
