package sqlstore

import (
	"context"
	"database/sql"
)

// WriteFormat1 makes a database with the first schema alone, and runs statements on it.
func WriteFormat1(ctx context.Context, address string, statements ...string) error {
	e, err := chooseEngine(Options{Address: address})
	if err != nil {
		return err
	}
	db := sql.OpenDB(e.write)
	defer db.Close()
	s := session{db: db, dialect: e.dialect}
	if err := s.applyMigration(ctx, "migrations/0001_initial.sql", 1); err != nil {
		return err
	}
	return s.applyStatements(ctx, statements)
}

// Ask returns the first column of a query's rows.
func (s *Store) Ask(ctx context.Context, query string) ([]string, error) {
	return collect(ctx, s.reader, scalar[string], query)
}

// ExpungeStep takes one step towards an index without the purged links.
func (s *Store) ExpungeStep(ctx context.Context) (more bool, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *transaction) (err error) {
		more, err = tx.expungeStep(ctx)
		return err
	})
	return more, err
}

// BeginRead starts a read transaction, which lasts until end is called.
func (s *Store) BeginRead(ctx context.Context) (end func() error, err error) {
	tx, err := s.readers.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	_, err = first(ctx, session{db: tx, dialect: s.dialect}, scalar[int], "SELECT COUNT(*) FROM feed_lanes")
	return tx.Rollback, err
}

// SearchPlan returns PostgreSQL's plan for counting the links with a word.
func (s *Store) SearchPlan(ctx context.Context, word string) ([]string, error) {
	term, args := s.dialect.hasWord(word, nil)
	return collect(ctx, s.reader, scalar[string], "EXPLAIN SELECT COUNT(*) FROM links l WHERE "+term, args...)
}
