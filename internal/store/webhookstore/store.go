// Package webhookstore stores webhook endpoints, and the queue of deliveries to each.
package webhookstore

import "pith/internal/store/sqldb"

// Store holds the endpoints and deliveries.
type Store struct {
	db *sqldb.DB
}

// New returns the Store on db.
func New(db *sqldb.DB) *Store { return &Store{db: db} }
