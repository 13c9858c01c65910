package servertest

import (
	"database/sql"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"pith/internal/server"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/testserver"
)

// QueryTexts returns what a query finds, as text.
func QueryTexts(t *testing.T, db *sql.DB, query string) (all []string) {
	rows := Must(db.QueryContext(t.Context(), query))
	defer rows.Close()
	for rows.Next() {
		all = append(all, "")
		Same(t, query, rows.Scan(&all[len(all)-1]), nil)
	}
	Same(t, query, rows.Err(), nil)
	return all
}

// TablesOf lists the tables of a SQLite database.
func TablesOf(t *testing.T, db *sql.DB) []string {
	return Each(t, QueryTexts(t, db, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"))
}

// ColumnsOf lists the columns of a SQLite table.
func ColumnsOf(t *testing.T, db *sql.DB, table string) []string {
	return QueryTexts(t, db, "SELECT name FROM pragma_table_info('"+table+"')")
}

// HasValue reports whether a column is neither null, empty nor zero in some row of from, which is a FROM clause with a WHERE.
func HasValue(t *testing.T, db *sql.DB, from, column string) bool {
	return len(QueryTexts(t, db, "SELECT 1"+from+" AND "+column+" NOT IN ('', 0, zeroblob(length("+column+"))) LIMIT 1")) > 0
}

// OnDatabase opens a database as a command does, so that no background job changes it.
func OnDatabase(t testing.TB, db string, clock *Clock, work func(local http.Handler), flags ...string) {
	t.Helper()
	options, _ := ParseFlags(t, append([]string{"--db", db}, flags...)...)
	options.Now, options.Log = clock.Now, slog.New(slog.DiscardHandler)
	Must(server.Migrate(t.Context(), options, false))
	local := Must(server.OpenLocal(t.Context(), &options, true, func() {}))
	defer local.Close()
	work(local)
}

// OpenStore opens a database until the test ends.
func OpenStore(t testing.TB, db string, clock *Clock) *sqlstore.Store {
	store := Must(sqlstore.Open(t.Context(), sqlstore.Options{Address: db, Now: clock.Now}))
	t.Cleanup(func() { Same(t, "closing the store", store.Close(), nil) })
	return store
}

// NewDatabase returns the --db of an empty database.
func NewDatabase(t testing.TB) string { return filepath.Join(t.TempDir(), "pith.db") }

// DistributedDatabase returns the --db of an empty database that is spread over the cluster in PITH_TEST_CITUS.
func DistributedDatabase(t testing.TB) string {
	t.Helper()
	options, _ := ParseFlags(t, "--db", testserver.Citus(t))
	options.Now, options.Log = NewClock().Now, slog.New(slog.DiscardHandler)
	Must(server.Migrate(t.Context(), options, true))
	return options.DB
}

// template is the file of an empty database that has the schema.
var template struct {
	sync.Mutex
	file []byte
}

// migratedDatabase copies the template, which saves a third of what a server's start costs.
func migratedDatabase(t testing.TB) string {
	t.Helper()
	db := NewDatabase(t)
	template.Lock()
	defer template.Unlock()
	if template.file != nil {
		Same(t, "copying the template", os.WriteFile(db, template.file, 0o600), nil)
		return db
	}
	store := Must(sqlstore.Open(t.Context(), sqlstore.Options{Address: db, Now: NewClock().Now}))
	Same(t, "closing the template", store.Close(), nil)
	template.file = Must(os.ReadFile(db))
	return db
}

// Count reads the number of rows in a table.
func (in *Instance) Count(t *testing.T, table string) (n int) {
	t.Helper()
	db := Must(sql.Open("sqlite3", "file:"+in.DB+"?_pragma=busy_timeout(10000)"))
	defer db.Close()
	if err := db.QueryRow("SELECT COUNT(*) FROM " + table).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}
