package e2e_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/release"
	"pith/internal/testkit/testserver"
)

func TestADatabaseIsUpgradedOnlyWhileNoOtherProcessHasItOpen(t *testing.T) {
	t.Parallel()
	first, err := os.ReadFile("../testdata/database-1.sqlite")
	succeed(t, err)
	db := newSQLite(t)
	succeed(t, os.WriteFile(db, first, 0o600))
	c := local(db)

	// The connection stands for an earlier Pith's server.
	earlier, err := sqlite3.Open(db)
	succeed(t, err)
	succeed(t, earlier.Exec("PRAGMA journal_mode = WAL; SELECT * FROM schema_versions"))
	c.fails(t, 1, "is in use", "migrate")
	if o := c.try(t, "serve", "--listen", "127.0.0.1:0"); o.status != 1 || !strings.Contains(o.stderr, "is in use") {
		t.Error(o)
	}
	backup := filepath.Join(t.TempDir(), "backup.db")
	c.run(t, "backup", backup)
	succeed(t, earlier.Close())
	if o := local(backup).try(t, "migrate"); o.status != 0 || !strings.Contains(o.stderr, "from_format=1 to_format=2") {
		t.Errorf("%v\nwant the backup to be in format 1, and to be upgraded", o)
	}

	for _, lines := range []int{1, 0} {
		if o := c.try(t, "migrate"); o.status != 0 || strings.Count(o.stderr, "from_format=1 to_format=2") != lines {
			t.Errorf("%v\nwant %d lines about an upgrade", o, lines)
		}
	}
	c.run(t, "list")
}

func TestAnUpgradeIsDescribedAndRolledBackAsItsGuideSays(t *testing.T) {
	t.Parallel()
	e := release.SQLite()
	db := e.Database(t)
	c, backup, before := local(db), db+".before-format-2", filesIn(t, filepath.Dir(db))
	contains(t, c.run(t, "migrate", "--dry-run"), "from format 1 to format 2", "Copy the keys (56 rows)", backup, "first purge deletes it", "of free space")
	plan := decode[sqlstore.UpgradePlan](t, c.run(t, "migrate", "--dry-run", "--json"))
	same(t, "the plan", fmt.Sprint(plan.From, plan.To, plan.Backup, plan.NeededBytes > int64(len(before["pith.db"]))), fmt.Sprint(1, 2, backup, true))
	size := int64(len(before["pith.db"]))
	same(t, "that a small file needs four times its size, as the guide says", 3*size < plan.NeededBytes && plan.NeededBytes <= 4*size, true)
	same(t, "that the dry runs changed no file", maps.Equal(filesIn(t, filepath.Dir(db)), before), true)

	contains(t, c.try(t, "migrate").stderr, "made a backup", backup, "upgraded the database")
	c.run(t, "shorten", numberedURL(1), "--key", "since")
	contains(t, c.run(t, "migrate", "--dry-run"), "up to date")

	followGuide(t, "SQLite", filepath.Dir(db))
	same(t, "the plan after rolling back", decode[sqlstore.UpgradePlan](t, c.run(t, "migrate", "--dry-run", "--json")).Plan, plan.Plan)
	e.ExpectAnswers(t, db)
	c.fails(t, 1, "since", "expand", "since")

	// The second upgrade has made a backup again. Only a purge may delete it.
	const text = "example.com/poster/2"
	contains(t, c.try(t, "delete", "--purge", "--where-key", "poster2", "--dry-run").stderr, "also deletes "+backup)
	same(t, "what a dry run that purges nothing says", c.try(t, "delete", "--purge", "--where-key", "unknown", "--dry-run").stderr, "")
	same(t, "what a deletion's dry run says", c.try(t, "delete", "--where-key", "poster2", "--dry-run").stderr, "")
	_, err := os.Stat(backup)
	succeed(t, err)
	contains(t, c.try(t, "delete", "--purge", "poster2").stderr, "deleted the backup", backup)
	succeed(t, os.RemoveAll(filepath.Join(filepath.Dir(db), "upgraded")))
	same(t, "purged text on disk", onDisk(t, db, text), false)
	same(t, "the files", namesIn(t, filepath.Dir(db)), []string{"pith.db"})
}

func TestADryRunCreatesNoDatabase(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	contains(t, local(db).run(t, "migrate", "--dry-run"), "Would create", db)
	same(t, "the files", len(namesIn(t, filepath.Dir(db))), 0)
}

func TestAServerThatIsKilledInAnUpgradeCarriesItOn(t *testing.T) {
	t.Parallel()
	e := release.Engine{Name: "postgres", Server: testserver.Postgres(t)}
	db := e.Database(t)
	// The test takes turns with the upgrade at its lock, and so can stop it between any two transactions.
	turn, err := e.Server.Open(t, db).Conn(t.Context())
	succeed(t, err)
	defer turn.Close()
	run := func(statement string) (result bool) {
		succeed(t, turn.QueryRowContext(t.Context(), statement).Scan(&result))
		return result
	}
	const lock, unlock = "SELECT pg_advisory_lock(hashtext('pith schema')) IS NULL", "SELECT pg_advisory_unlock(hashtext('pith schema'))"
	run(lock)

	listen := fmt.Sprint("127.0.0.1:", testserver.FreePort(t))
	process := exec.CommandContext(t.Context(), binary, "serve", "--db", db, "--listen", listen)
	process.Env = environment(nil)
	succeed(t, process.Start())
	for midway := false; !midway; midway = run("SELECT EXISTS (SELECT FROM schema_progress WHERE step = 'links' AND rows_done > 0)") {
		pithtest.Eventually(t, "the upgrade waits", func() bool {
			return run("SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted)")
		})
		// Between two statements, a slow test would let the upgrade run past the step.
		run(lock + " FROM pg_advisory_unlock(hashtext('pith schema'))")
	}
	visitor := pithtest.NewClient("http://"+listen, "")
	defer visitor.Close()
	for path, status := range map[string]int{"/-/health": 200, "/-/ready": 503, "/menu": 503, "/api/v1/export": 503} {
		same(t, path+" during the upgrade", visitor.Do(t, "GET", path, nil).Status, status)
	}
	succeed(t, process.Process.Kill())
	_ = process.Wait() // it was killed
	run(unlock)

	local(db).fails(t, 1, "unfinished; finish it with pith migrate", "list")
	contains(t, local(db).run(t, "migrate", "--dry-run"), "Would carry on")
	e.ExpectAnswers(t, db)
}

func TestAServerStopsWhenALaterFormatAppears(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	later, err := sqlite3.Open(n.db)
	succeed(t, err)
	defer later.Close()
	succeed(t, later.Exec("PRAGMA busy_timeout = 10000; INSERT INTO schema_versions VALUES (1000)"))
	pithtest.Eventually(t, "the server has ended", func() bool { return !n.running() })
	same(t, "its status", n.process.ProcessState.ExitCode(), 1)
	contains(t, n.log.String(), "format 1000", "use a newer Pith")
}
