package schema

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"pith/internal/store/sqldb"
)

const (
	// lockoutMessage is what the log of a node of format 1 shows. MariaDB cuts a longer one short.
	lockoutMessage = "a newer Pith has upgraded this database: stop this node and upgrade it"
	// lockoutTable has one row, with the time of the upgrade, and otherwise only lends its columns to the views.
	lockoutTable = "format_1_lockout"
	// lockoutViewsLast is how long the views stay. In a MySQL dump they would need their definer for good.
	lockoutViewsLast = 7 * 24 * time.Hour
)

// lockOut renames format 1's tables (see sqldb.ServerSuffix). Under each old name it puts a view that fails
// every read and write with lockoutMessage. Both take effect together, since a node logs only a job's first error.
func lockOut(ctx context.Context, tx *sqldb.Tx, server sqldb.ServerMigrator) error {
	s, ddl := tx.Verbatim(), tx.DB.Engine.Config().DDL
	columns, selections, err := planViews(ctx, s, server)
	if err != nil {
		return err
	}
	if err := execOnce(ctx, tx.DB, s, "CREATE TABLE "+lockoutTable+" ("+strings.Join(columns, ", ")+")"+ddl.Table); err != nil {
		return err
	}
	var renames []sqldb.Rename
	var drafts []string
	for _, table := range sqldb.Format1Tables() {
		draft := "lockout_" + table
		renames, drafts = append(renames, sqldb.Rename{From: table, To: tx.TableName(table)}), append(drafts, draft)
		err := execOnce(ctx, tx.DB, s, fmt.Sprintf("CREATE VIEW %s AS SELECT %s FROM %s WHERE %s WITH CHECK OPTION",
			draft, selections[table], lockoutTable, server.Failing(lockoutMessage)))
		if err == nil {
			renames = append(renames, sqldb.Rename{From: draft, To: table})
		} else if !ddl.Commits || tx.Classify(err) != sqldb.Unclassified {
			return err
		} // A MySQL user may lack the right to create views, which only explain.
	}
	for _, statement := range server.RenameAll(renames) {
		if err := execOnce(ctx, tx.DB, s, statement); err != nil {
			return err
		}
	}
	// A run that was killed after the renaming has made the drafts a second time.
	if err := s.ExecAll(ctx, "DROP VIEW IF EXISTS "+strings.Join(drafts, ", ")); err != nil {
		return err
	}
	t := sqldb.Table{Name: lockoutTable, Key: "upgraded_at", Columns: "upgraded_at"}
	_, err = s.Insert(ctx, t, s.IgnoreConflicts(t), []sqldb.Value{tx.Now().UnixMicro()})
	return err
}

// planViews returns the columns of lockoutTable, and what each table's view selects from them. A view takes
// an INSERT only if each of its columns is a different column of one table.
func planViews(ctx context.Context, s sqldb.Session, server sqldb.ServerMigrator) (columns []string, selections map[string]string, err error) {
	columns, selections = []string{"upgraded_at BIGINT PRIMARY KEY DEFAULT 0"}, map[string]string{}
	for _, table := range sqldb.Format1Tables() {
		var selected []string
		used := map[string]int{}
		err := s.Each(ctx, func(rows *sql.Rows) error {
			var name, kind string
			if err := rows.Scan(&name, &kind); err != nil {
				return err
			}
			used[kind]++
			source := fmt.Sprint(strings.Fields(kind)[0], "_", used[kind])
			if selected = append(selected, source+" AS "+name); !slices.Contains(columns, source+" "+kind) {
				columns = append(columns, source+" "+kind)
			}
			return nil
		}, server.ColumnsQuery(), table)
		if err != nil {
			return nil, nil, err
		}
		selections[table] = strings.Join(selected, ", ")
	}
	return columns, selections, nil
}

// DropLockoutViews drops the views once lockoutViewsLast has passed. A node of format 1 then finds no tables.
func DropLockoutViews(ctx context.Context, db *sqldb.DB) error {
	if exists, err := hasTable(ctx, db, db.Reader, lockoutTable); err != nil || !exists {
		return err
	}
	due, err := sqldb.First(ctx, db.Reader, sqldb.Scalar[bool],
		"SELECT TRUE FROM "+lockoutTable+" WHERE upgraded_at < ? LIMIT 1", db.Now().Add(-lockoutViewsLast).UnixMicro())
	if err != nil || !due {
		return err
	}
	return db.Engine.LockSchema(ctx, db, func(ctx context.Context, tx *sqldb.Tx) error {
		return tx.Verbatim().ExecAll(ctx, "DROP VIEW IF EXISTS "+strings.Join(sqldb.Format1Tables(), ", "), "DROP TABLE IF EXISTS "+lockoutTable)
	})
}
