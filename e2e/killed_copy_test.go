package e2e_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"pith/internal/testkit/pithtest"
)

func namesIn(t *testing.T, dir string) []string {
	entries, err := os.ReadDir(dir)
	succeed(t, err)
	names := []string{}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestKilledCopiesLeaveNothingOnceTheNextHasRun(t *testing.T) {
	t.Parallel()
	db, dir := newSQLite(t), t.TempDir()
	local(db).run(t, "shorten", numberedURL(0), "--key", "a")

	// A source that is locked and a server that never answers keep a command at work.
	locked := filepath.Join(t.TempDir(), "locked.db")
	local(db).run(t, "backup", locked)
	conn, err := sqlite3.Open(locked)
	succeed(t, err)
	defer conn.Close()
	succeed(t, conn.Exec("BEGIN EXCLUSIVE"))
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	succeed(t, err)
	defer silent.Close()
	begin := func(args ...string) (kill func()) {
		before := namesIn(t, dir)
		process := exec.Command(binary, args...)
		process.Env = environment(nil)
		succeed(t, process.Start())
		kill = func() {
			_ = process.Process.Kill() // fails if it has ended already
			_ = process.Wait()
		}
		t.Cleanup(kill)
		pithtest.Eventually(t, "the command has its temporary file", func() bool {
			data, _ := filepath.Glob(filepath.Join(dir, "*", "data"))
			return slices.ContainsFunc(data, func(path string) bool { return !slices.Contains(before, filepath.Base(filepath.Dir(path))) })
		})
		return kill
	}
	stuckExport := []string{"--server", "http://" + silent.Addr().String(), "--token", pithtest.Token, "export", "-o", filepath.Join(dir, "killed.jsonl")}

	theirs := map[string]string{"next.partial123": "mine", "pith-partial-notes": "mine too"}
	for name, content := range theirs {
		succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	begin(stuckExport...)
	expected := namesIn(t, dir) // with the folder of that export, which goes on running
	same(t, "entries", len(expected), len(theirs)+1)

	next := filepath.Join(dir, "next")
	for _, round := range []struct{ killed, next []string }{
		{[]string{"--db", locked, "backup", filepath.Join(dir, "killed.db")}, []string{"--db", db, "export", "-o", next}},
		{stuckExport, []string{"--db", db, "backup", next}},
		{[]string{"--db", next, "restore", locked}, []string{"--db", next, "restore", db}},
	} {
		begin(round.killed...)()
		cli{}.run(t, round.next...)
		succeed(t, os.Remove(next))
		same(t, "the folder's entries", namesIn(t, dir), expected)
	}

	begin(stuckExport...)()
	n := startNode(t, db, "--backup-dir", dir)
	pithtest.Eventually(t, "a scheduled backup has taken the place of the killed export", func() bool {
		copies, _ := filepath.Glob(filepath.Join(dir, "pith-*.db"))
		return len(copies) == 1 && len(namesIn(t, dir)) == len(expected)+1
	})
	n.stop(t)
}
