package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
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
	c.fails(t, 1, "is in use", "list")
	if o := c.try(t, "serve", "--listen", "127.0.0.1:0"); o.status != 1 || !strings.Contains(o.stderr, "is in use") {
		t.Error(o)
	}
	backup := filepath.Join(t.TempDir(), "backup.db")
	c.run(t, "backup", backup)
	succeed(t, earlier.Close())
	if o := local(backup).try(t, "list"); o.status != 0 || !strings.Contains(o.stderr, "from_format=1 to_format=2") {
		t.Errorf("%v\nwant the backup to be in format 1, and a command to upgrade it", o)
	}

	for _, lines := range []int{1, 0} {
		if o := c.try(t, "migrate"); o.status != 0 || strings.Count(o.stderr, "from_format=1 to_format=2") != lines {
			t.Errorf("%v\nwant %d lines about an upgrade", o, lines)
		}
	}
	c.run(t, "list")
}
