// Package release has databases that the release of each format wrote, one for each engine, and the answers
// that it gave from them. They stand for what people have kept, and so are never to be made anew.
package release

import (
	"compress/gzip"
	"database/sql"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	sqlitedriver "github.com/ncruces/go-sqlite3/driver"

	"pith/internal/account"
	"pith/internal/testkit/servertest"
	"pith/internal/testkit/testserver"
)

// Read returns a file, unpacked.
func Read(path string) []byte {
	file := servertest.Must(os.Open(path))
	defer file.Close()
	if !strings.HasSuffix(path, ".gz") {
		return servertest.Must(io.ReadAll(file))
	}
	return servertest.Must(io.ReadAll(servertest.Must(gzip.NewReader(file))))
}

// Engine makes copies of the release's database.
type Engine struct {
	// Name is "sqlite", "postgres" or "mysql".
	Name string
	// Server is nil for SQLite.
	Server *testserver.SQL

	format int // 0 stands for 1
}

// InFormat returns the engine with the files of another release than the first.
func (e Engine) InFormat(format int) Engine {
	e.format = format
	return e
}

// File returns the path of a file in the release's folder.
func (e Engine) File(name string) string {
	return servertest.Testdata(fmt.Sprint("release-", max(e.format, 1), "/", name))
}

// DatabaseFile returns the path of the SQLite file, or of a server's dump.
func (e Engine) DatabaseFile() string {
	switch {
	case e.Name != "sqlite":
		return e.File(e.Name + ".sql.gz")
	case e.format > 1:
		return servertest.Testdata(fmt.Sprint("database-", e.format, ".sqlite.gz"))
	}
	return e.File("database.sqlite.gz")
}

// ExportFile returns the path of the database's export. The first release has none.
func (e Engine) ExportFile() string {
	if e.Name != "sqlite" {
		return e.File(e.Name + "-export.jsonl.gz")
	}
	return servertest.Testdata(fmt.Sprint("export-", e.format, ".jsonl"))
}

// AnswersFile returns the path of the Recording.
func (e Engine) AnswersFile() string { return e.File(e.Name + "-answers.json.gz") }

// SQLite needs no server.
func SQLite() Engine { return Engine{Name: "sqlite"} }

// OnEachEngine runs a test on the three engines in parallel.
func OnEachEngine(t *testing.T, test func(*testing.T, Engine)) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, SQLite())
	})
	OnEachServer(t, test)
}

// OnEachServer runs a test on PostgreSQL and MySQL in parallel.
func OnEachServer(t *testing.T, test func(*testing.T, Engine)) {
	for name, start := range map[string]func(testing.TB) *testserver.SQL{"postgres": testserver.Postgres, "mysql": testserver.MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, Engine{Name: name, Server: start(t)})
		})
	}
}

// Empty returns the --db of a database with no tables.
func (e Engine) Empty(t testing.TB) string {
	t.Helper()
	if e.Server == nil {
		return servertest.NewDatabase(t)
	}
	return e.Server.NewDatabase(t)
}

// Database returns the --db of a new copy.
func (e Engine) Database(t testing.TB) string {
	t.Helper()
	db := e.Empty(t)
	if e.Server == nil {
		servertest.Same(t, "copying", os.WriteFile(db, Read(e.DatabaseFile()), 0o600), nil)
	} else {
		e.Load(t, e.Server.Open(t, db))
	}
	return db
}

// Open connects to a database past Pith, until the test ends.
func (e Engine) Open(t testing.TB, db string) *sql.DB {
	t.Helper()
	if e.Server != nil {
		return e.Server.Open(t, db)
	}
	file := servertest.Must(sqlitedriver.Open("file:" + db + "?mode=ro"))
	t.Cleanup(func() { file.Close() })
	return file
}

// Export returns a database's export. It first finishes hand-overs, during which an export is refused, and
// purges, whose visits an export would not count for their domain.
func Export(t testing.TB, db string, clock *servertest.Clock) string {
	t.Helper()
	store := servertest.OpenStore(t, db, clock)
	accounts := account.NewService(account.Options{Store: store, Now: clock.Now})
	servertest.Same(t, "finishing hand-overs", accounts.ResumeHandOvers(t.Context()), nil)
	servertest.Same(t, "finishing purges", store.SweepVisits(t.Context()), nil)
	return servertest.Move(t, db, clock, "")
}

// Load fills an empty database on a server.
func (e Engine) Load(t testing.TB, db *sql.DB) {
	t.Helper()
	conn := servertest.Must(db.Conn(t.Context()))
	defer conn.Close()
	// No text in the dumps has a semicolon at the end of a line.
	for statement := range strings.SplitSeq(strings.TrimSpace(string(Read(e.DatabaseFile()))), ";\n") {
		if _, err := conn.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%.200s: %v", statement, err)
		}
	}
}
