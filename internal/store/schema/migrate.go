// Package schema creates the database's tables, and migrates a database that an older Pith wrote.
package schema

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"text/template"

	"pith/internal/base/delay"
	"pith/internal/store/changefeed"
	"pith/internal/store/linkstore"
	"pith/internal/store/sqldb"
)

// Migration n is the n-th file by name. It is a template that sqldb.DDL fills in. Its statements must
// be safe to run twice, since not every engine can roll a schema change back.
//
//go:embed migrations/*.sql
var migrations embed.FS

// step is the part of a migration that SQL cannot express. It runs after the file's statements and the
// engine's own, under the same lock, and must be safe to run twice too.
type step func(context.Context, sqldb.Session) error

// steps returns the steps of a migration, in order.
func steps(version int) []step {
	return map[int][]step{
		2: {linkstore.BackfillSpellings, refreshSearchText, markOldTakedowns},
	}[version]
}

// maxTries bounds the tries of a migration that conflicts with another node's.
const maxTries = 20

const createVersions = "CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT NOT NULL, PRIMARY KEY (version))"

func files() []string {
	names, _ := fs.Glob(migrations, "migrations/*.sql") // fails only for a bad pattern
	return names
}

// OutdatedError is why Migrate leaves a database that an earlier Pith wrote.
type OutdatedError struct{ From, To int }

func (e OutdatedError) Error() string {
	return fmt.Sprintf("the database has format %d, and this Pith needs format %d", e.From, e.To)
}

// Migrate creates a missing schema and reports whether it did. With upgrade it also brings an older one
// up to date. It only reads a database that is up to date already, so that a server can start on a full disk.
func Migrate(ctx context.Context, db *sqldb.DB, mustExist, upgrade bool) (created bool, err error) {
	latest := len(files())
	version, err := storedVersion(ctx, db, db.Reader)
	if err == nil {
		err = db.Engine.Detect(ctx, db.Reader)
	}
	switch {
	case err != nil || version == latest:
		return false, err
	case version == 0 && mustExist:
		return false, fmt.Errorf("%w there yet", sqldb.ErrNoDatabase)
	case version > 0 && !upgrade:
		return false, OutdatedError{From: version, To: latest}
	}
	return MigrateTo(ctx, db, latest)
}

// MigrateTo applies the missing migrations up to target, and reports whether this call created the schema.
func MigrateTo(ctx context.Context, db *sqldb.DB, target int) (created bool, err error) {
	for tries := 1; ; tries++ {
		err = db.Engine.LockSchema(ctx, db, func(locked sqldb.Session) error {
			// Another process may have got the lock first.
			version, err := storedVersion(ctx, db, locked)
			created = created || err == nil && version == 0
			for ; err == nil && version < target; version++ {
				if err = apply(ctx, db.Engine, locked, version+1); err != nil {
					err = fmt.Errorf("migrating the database to schema %d: %w", version+1, err)
				}
			}
			return err
		})
		if err == nil || db.Classify(err) != sqldb.Contended || tries == maxTries || delay.For(ctx, sqldb.MaxBackoff) != nil {
			return created, err
		}
	}
}

// storedVersion returns 0 for an empty database, and an error for a schema that is too new.
func storedVersion(ctx context.Context, db *sqldb.DB, s sqldb.Session) (int, error) {
	exists, err := sqldb.First(ctx, s, sqldb.Scalar[int], db.Engine.Config().HasTable, "schema_versions")
	if err != nil {
		return 0, fmt.Errorf("cannot open the database: %w", err)
	}
	if exists == 0 {
		return 0, nil
	}
	version, err := Version(ctx, s)
	if known := len(files()); version > known {
		err = fmt.Errorf("the database has schema %d, and this Pith knows only up to %d; use a newer Pith", version, known)
	}
	return version, err
}

// Version returns the number of the last migration that a Pith database has had.
func Version(ctx context.Context, s sqldb.Session) (int, error) {
	return sqldb.First(ctx, s, sqldb.Scalar[int], "SELECT COALESCE(MAX(version), 0) FROM schema_versions")
}

func apply(ctx context.Context, engine sqldb.Engine, s sqldb.Session, version int) error {
	statements, err := render(files()[version-1], engine.Config().DDL)
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if _, err := s.Exec(ctx, statement); err != nil && !engine.AlreadyApplied(err) {
			return err
		}
	}
	if err := engine.Migrate(ctx, s, version); err != nil {
		return err
	}
	for _, step := range append(steps(version), changefeed.CreateLanes) {
		if err := step(ctx, s); err != nil {
			return err
		}
	}
	versions := sqldb.Table{Name: "schema_versions", Key: "version", Columns: "version"}
	_, err = s.Insert(ctx, versions, s.IgnoreConflicts(versions), []sqldb.Value{version})
	return err
}

// render returns a migration's statements for one engine. In a migration, -- always begins a comment,
// and any other ; ends a statement.
func render(file string, ddl sqldb.DDL) (statements []string, err error) {
	script, err := template.ParseFS(migrations, file)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	if err := script.Execute(&text, ddl); err != nil {
		return nil, err
	}
	statements = []string{createVersions + ddl.Table}
	for statement := range strings.SplitSeq(regexp.MustCompile(`--.*`).ReplaceAllString(text.String(), ""), ";") {
		if statement = strings.TrimSpace(statement); statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements, nil
}
