package sqlstore

import (
	"context"
	"database/sql/driver"
	"fmt"
)

// postgresSearchIndex is the name of the pg_trgm index.
const postgresSearchIndex = "links_trigrams"

// BuildSearchIndex makes PostgreSQL's search index if it is missing, or was left unfinished. Writers
// go on meanwhile. On other engines, and while another process builds the index, it does nothing.
func (s *Store) BuildSearchIndex(ctx context.Context) error {
	if s.dialect.family != postgresFamily {
		return nil
	}
	built, err := s.reader.hasSearchIndex(ctx)
	if err == nil && !built {
		err = s.buildSearchIndex(ctx)
	}
	if err != nil {
		return fmt.Errorf("searches read every link until the index can be made; "+
			"if Pith may not create extensions, have a superuser run CREATE EXTENSION pg_trgm in this database: %w", err)
	}
	return nil
}

func (s session) hasSearchIndex(ctx context.Context) (bool, error) {
	return first(ctx, s, scalar[bool], "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(?)", postgresSearchIndex)
}

func (s *Store) buildSearchIndex(ctx context.Context) error {
	conn, err := s.readers.Conn(ctx)
	if err != nil {
		return err
	}
	// Ending the connection undoes its setting and releases its lock.
	defer func() { _ = conn.Raw(func(value) error { return driver.ErrBadConn }) }()
	own := session{db: conn, dialect: s.dialect}
	if locked, err := first(ctx, own, scalar[bool], "SELECT pg_try_advisory_lock(hashtext('pith search index'))"); err != nil || !locked {
		return err
	}
	if built, err := own.hasSearchIndex(ctx); err != nil || built {
		return err
	}
	// A concurrent build waits for every older transaction, such as an export's.
	if _, err := own.exec(ctx, "SET lock_timeout = 0; SET statement_timeout = 0; CREATE EXTENSION IF NOT EXISTS pg_trgm"); err != nil {
		return err
	}
	// Hosted services keep extensions in a schema that may not be on the search path.
	schema, err := first(ctx, own, scalar[string], "SELECT CAST(CAST(extnamespace AS regnamespace) AS TEXT) FROM pg_extension WHERE extname = 'pg_trgm'")
	if err != nil {
		return err
	}
	return own.applyStatements(ctx, []string{
		"DROP INDEX CONCURRENTLY IF EXISTS " + postgresSearchIndex, // an interrupted build leaves an invalid index
		fmt.Sprintf("CREATE INDEX CONCURRENTLY %s ON links USING gin ((%s) %s.gin_trgm_ops)", postgresSearchIndex, indexedText("links"), schema),
		"ANALYZE links", // the planner has no statistics on the index's expression until then
	})
}
