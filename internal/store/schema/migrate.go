package sqlstore

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"text/template"

	"pith/internal/base/delay"
	"pith/internal/lookup/resolve"
)

// ErrNoDatabase is why Open fails with Options.MustExist.
var ErrNoDatabase = errors.New("there is no Pith database")

// Migration n is the n-th file by name. It is a template over schemaWords, and its statements must
// be safe to run twice, since not every engine can roll a schema change back.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrationStep is the part of a migration that SQL cannot express. It runs after the file's
// statements, under the same lock, and like them must be safe to run twice. Except on MySQL, it also
// runs in their transaction.
type migrationStep func(session, context.Context) error

// migrationSteps returns the steps that lead to a schema version, in order.
func migrationSteps(version int) []migrationStep {
	return map[int][]migrationStep{
		1: {session.createSearch},
		2: {session.listAllSpellings, session.prepareScrubs, session.upgradeSearch, session.markOldTakedowns},
	}[version]
}

const createVersions = "CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT NOT NULL, PRIMARY KEY (version))"

func (s *Store) migrate(ctx context.Context, mustExist bool) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	version, err := schemaVersion(ctx, s.reader, len(files))
	if err == nil {
		err = s.detectCitus(ctx)
	}
	switch {
	case err != nil || version == len(files):
		return err
	case version == 0 && mustExist:
		return fmt.Errorf("%w there yet", ErrNoDatabase)
	}

	for tries := 1; ; tries++ {
		err = s.underSchemaLock(ctx, func(locked session) error {
			// Another process may have got the lock first.
			version, err := schemaVersion(ctx, locked, len(files))
			s.Created = s.Created || err == nil && version == 0
			for ; err == nil && version < len(files); version++ {
				if err = locked.applyMigration(ctx, files[version], version+1); err != nil {
					err = fmt.Errorf("migrating the database to schema %d: %w", version+1, err)
				}
			}
			return err
		})
		if err == nil || s.dialect.classify(err) != contended || tries == 20 || delay.For(ctx, maxBackoff) != nil {
			return err
		}
	}
}

func (s *Store) underSchemaLock(ctx context.Context, migrate func(session) error) error {
	if s.dialect.family == mysqlFamily {
		conn, err := s.readers.Conn(ctx) // the writers' connections have a time-out
		if err != nil {
			return err
		}
		defer conn.Close()
		// Galera has no lock that spans its nodes, and rests on the statements being safe to run twice.
		locked := session{db: conn, dialect: s.dialect}
		if _, err := locked.exec(ctx, "DO GET_LOCK(MD5(DATABASE()), 3600)"); err != nil && mysqlNumber(err) != mysqlNotSupported {
			return err
		}
		defer func() { _, _ = locked.exec(ctx, "DO RELEASE_LOCK(MD5(DATABASE()))") }() // or else when the connection ends
		return migrate(locked)
	}
	_, err := s.attempt(ctx, func(ctx context.Context, tx *transaction) error {
		if s.dialect.family == postgresFamily {
			if _, err := tx.exec(ctx, "SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('pith schema'))"); err != nil {
				return err
			}
		}
		return migrate(tx.session)
	})
	return err
}

func schemaVersion(ctx context.Context, s session, known int) (int, error) {
	exists, err := first(ctx, s, scalar[int], s.hasTable, "schema_versions")
	if err != nil {
		return 0, fmt.Errorf("cannot open the database: %w", err)
	}
	if exists == 0 {
		return 0, nil
	}
	version, err := first(ctx, s, scalar[int], "SELECT COALESCE(MAX(version), 0) FROM schema_versions")
	if version > known {
		err = fmt.Errorf("the database has schema %d, and this Pith knows only up to %d; use a newer Pith", version, known)
	}
	return version, err
}

func (s session) applyMigration(ctx context.Context, file string, version int) error {
	script, err := template.ParseFS(migrations, file)
	if err != nil {
		return err
	}
	var text strings.Builder
	if err := script.Execute(&text, s.schema); err != nil {
		return err
	}
	statements := createVersions + s.schema.Table + ";" + regexp.MustCompile(`--.*`).ReplaceAllString(text.String(), "")
	if err := s.applyStatements(ctx, strings.Split(statements, ";")); err != nil {
		return err
	}
	for _, step := range migrationSteps(version) {
		if err := step(s, ctx); err != nil {
			return err
		}
	}

	lanes := table{"feed_lanes", "lane", "lane, head"}
	for lane := range resolve.Lanes {
		if _, err := s.insert(ctx, lanes, s.ignoreConflicts(lanes), []value{lane, 0}); err != nil {
			return err
		}
	}
	versions := table{"schema_versions", "version", "version"}
	_, err = s.insert(ctx, versions, s.ignoreConflicts(versions), []value{version})
	return err
}

func (s session) applyStatements(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if statement = strings.TrimSpace(statement); statement != "" {
			if _, err := s.exec(ctx, statement); err != nil && !alreadyApplied(err) {
				return err
			}
		}
	}
	return nil
}

// alreadyApplied stands in for IF NOT EXISTS, which MySQL lacks for columns and indexes. The other
// engines roll a failed migration back, and so never repeat a statement.
func alreadyApplied(err error) bool {
	number := mysqlNumber(err)
	return number == mysqlDuplicateColumn || number == mysqlDuplicateIndex
}
