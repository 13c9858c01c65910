package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pith/internal/store/restore"
	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func TestBackupUnderWriteLoadHoldsEveryAcknowledgedLink(t *testing.T) {
	t.Parallel()
	db, file := newSQLite(t), filepath.Join(t.TempDir(), "it's a copy?.db")
	n := startNode(t, db)
	created := n.CreateMany(t, pithtest.Size(1000, 200_000), numbered)
	var mu sync.Mutex
	acknowledged := func() []api.Link {
		mu.Lock()
		defer mu.Unlock()
		return created
	}
	load, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for i := writer; load.Err() == nil && i < 1e6; i += 8 {
				l, err := n.TryCreate(numbered(i))
				if err != nil {
					t.Errorf("creating beside a backup: %v", err)
					return
				}
				mu.Lock()
				created = append(created, l)
				mu.Unlock()
			}
		})
	}
	defer writers.Wait()
	defer stop()
	seeded := len(acknowledged())
	pithtest.Eventually(t, "the writers are at work", func() bool { return len(acknowledged()) > seeded+100 })

	before := acknowledged()
	contains(t, local(db).run(t, "backup", file), "verified")
	stop()
	t.Logf("%d links before the backup, and %d more during it", len(before), len(acknowledged())-len(before))

	elsewhere := newSQLite(t)
	local(elsewhere).run(t, "restore", file)
	restored := startNode(t, elsewhere)
	pithtest.Parallel(t, len(before), func(i int) error { return restored.TryExpect(before[i].Key, 302, before[i].URL) })
	same(t, "files beside the backup", len(filesIn(t, filepath.Dir(file))), 1)
	info, err := os.Stat(file)
	succeed(t, err)
	same(t, "the backup's mode", info.Mode(), 0o600)
}

func TestRestoreLosesNothingAndReissuesNoKey(t *testing.T) {
	t.Parallel()
	db, file := newSQLite(t), filepath.Join(t.TempDir(), "copy.db")
	c := local(db)
	n := startNode(t, db, "--key-strategy", "counter")
	early := n.Create(t, numbered(0))
	c.run(t, "backup", file)
	n.restart(t) // so that the next key comes from a block that the backup does not know
	late := n.Create(t, numbered(1))

	c.fails(t, 1, "--force", "backup", file)
	c.fails(t, 1, "very database", "backup", db, "--force")
	c.fails(t, 1, "very database", "backup", db+"-wal", "--force")
	c.fails(t, 1, "--force", "restore", file)
	c.fails(t, 1, "stop the server", "restore", file, "--force")
	n.ExpectRedirect(t, late.Key, late.URL)
	n.kill(t) // which leaves a write-ahead log behind

	result := decode[restore.Restored](t, c.run(t, "restore", file, "--force", "--json"))
	same(t, "the counters were kept", result.CountersKept, true)
	same(t, "the late link in the replaced database", local(result.Replaced).run(t, "expand", late.Key), late.URL)
	n.start(t)
	n.CreateMany(t, 100, numbered)
	n.ExpectRedirect(t, early.Key, early.URL)
	n.ExpectStatus(t, late.Key, 410)

	// On a rebuilt machine the service has started once, on an empty database that knows of no key.
	rebuilt := startNode(t, newSQLite(t), "--key-strategy", "counter")
	rebuilt.Create(t, numbered(2))
	rebuilt.stop(t)
	contains(t, local(rebuilt.db).try(t, "restore", file, "--force").stderr, "the counters have moved on")
}

func TestBadBackupIsRefusedAndADamagedDatabaseReplaced(t *testing.T) {
	t.Parallel()
	db, file := newSQLite(t), filepath.Join(t.TempDir(), "copy.db")
	c := local(db)
	c.fails(t, 1, "no Pith database", "backup", file)
	local("postgres://127.0.0.1:1/pith").fails(t, 1, "pg_dump", "backup", file)
	c.run(t, "shorten", numberedURL(0), "--key", "a")
	c.fails(t, 1, "cannot write in missing: no such", "backup", "missing/copy.db")
	c.run(t, "backup", file)
	good, before := filesIn(t, filepath.Dir(file))["copy.db"], filesIn(t, filepath.Dir(db))

	for _, content := range []string{"", "key,url\n", good[:len(good)/2], good[:8192] + strings.Repeat("x", len(good)-8192)} {
		succeed(t, os.WriteFile(file, []byte(content), 0o600))
		c.fails(t, 1, file, "restore", file, "--force")
		same(t, "the database's folder", filesIn(t, filepath.Dir(db)), before)
	}

	succeed(t, os.WriteFile(file, []byte(good), 0o600))
	succeed(t, os.WriteFile(db, []byte(good[:len(good)/2]), 0o600))
	c.fails(t, 1, db, "backup", file, "--force")
	contains(t, c.try(t, "restore", file, "--force").stderr, "could not be read", "the counters have moved on")
	same(t, "the link", c.run(t, "expand", "a"), numberedURL(0))
}

func TestServerBacksUpOnSchedule(t *testing.T) {
	t.Parallel()
	db, dir := newSQLite(t), filepath.Join(t.TempDir(), "new", "folder")
	local(db).run(t, "shorten", numberedURL(0), "--key", "a")
	n := startNode(t, db, "--backup-dir", dir, "--backup-every", "1s", "--backup-keep", "2")
	pithtest.Eventually(t, "three backups are made", func() bool { return strings.Count(n.log.String(), "backed up") >= 3 })
	n.stop(t)
	copies, _ := filepath.Glob(filepath.Join(dir, "*"))
	same(t, "copies", len(copies), 2)
	same(t, "the link in the newest", local(slices.Max(copies)).run(t, "expand", "a"), numberedURL(0))
}
