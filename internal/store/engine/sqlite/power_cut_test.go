package sqlite_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3/vfs"

	"pith/internal/link"
	"pith/internal/store/engine/sqlite"
	"pith/internal/store/storetest"
	"pith/internal/testkit/pithtest"
)

// A killed process loses nothing that it has handed to the operating system, so only a power cut shows
// whether a commit waits for the disk.
func TestAPowerCutLosesNoAcknowledgedLink(t *testing.T) {
	t.Parallel()
	db := &storetest.Database{Address: filepath.Join(storetest.Must(filepath.EvalSymlinks(t.TempDir()))(t), "pith.db")}
	disk := newDisk(t, filepath.Dir(db.Address))
	s := db.Open(t)

	// The power fails in the middle of commits and checkpoints, and just after acknowledgements.
	var cuts []powerCut
	acknowledged := map[string]string{} // the URL of each key
	random := rand.New(rand.NewPCG(1, 2))
	cut := func() {
		// Every other cut loses all unsynced writes. The rest lose a random half, as a disk that reorders them would.
		reaches := func() bool { return len(cuts)%2 == 1 && random.IntN(2) == 0 }
		cuts = append(cuts, powerCut{disk.contents(reaches), maps.Clone(acknowledged)})
	}
	writes, cutEvery := 0, pithtest.Size(61, 7)
	disk.afterWrite = func() {
		if writes++; writes%cutEvery == 0 {
			cut()
		}
	}
	for round := range 24 {
		drafts := make([]*link.Draft, 1+round%3*10)
		for i := range drafts {
			drafts[i] = db.Draft(fmt.Sprint(round, "-", i))
		}
		storetest.Insert(t, s, drafts...)
		for _, d := range drafts {
			acknowledged[d.Link.Key] = d.Link.URL
		}
		if round%5 == 0 {
			cut()
		}
		if round%8 == 3 {
			storetest.Must(s.DB.WritePool.ExecContext(t.Context(), "PRAGMA wal_checkpoint(RESTART)"))(t)
			cut()
		}
	}
	if writes < cutEvery {
		t.Fatalf("the simulated disk saw only %d writes", writes)
	}
	for i, c := range cuts {
		t.Run(fmt.Sprint("cut ", i), c.check)
	}
}

// powerCut is what is on the disk when the power returns, and what the store had promised by then.
type powerCut struct {
	files        map[string][]byte
	acknowledged map[string]string
}

func (c powerCut) check(t *testing.T) {
	folder := t.TempDir()
	for name, data := range c.files {
		storetest.Check(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	s := (&storetest.Database{Address: filepath.Join(folder, "pith.db")}).Open(t)
	storetest.Same(t, "the integrity check", storetest.Query(t, s, "PRAGMA integrity_check"), []string{"ok"})
	lost := 0
	for key, url := range c.acknowledged {
		target := storetest.Must(s.Target(t.Context(), key))(t)
		if target == nil || target.URL != url || storetest.Must(s.Link(t.Context(), target.LinkID))(t) == nil {
			lost++
		}
	}
	if lost > 0 {
		t.Errorf("%d of %d acknowledged links are lost", lost, len(c.acknowledged))
	}
}

// disks holds the *disk of each folder that has one. Other tests' files are not tracked.
var disks sync.Map

func init() {
	sqlite.WrapOSVFS(func(inner vfs.VFSFilename) vfs.VFSFilename { return trackingVFS{inner} })
}

// disk tracks which writes to the files of one folder have been synced. Only one goroutine may write at a time.
type disk struct {
	files      map[string]*diskFile
	afterWrite func()
}

type diskFile struct {
	synced   []byte
	unsynced []func([]byte) []byte // each applies one write or truncation
}

func newDisk(t *testing.T, folder string) *disk {
	d := &disk{files: map[string]*diskFile{"pith.db": {}, "pith.db-wal": {}}, afterWrite: func() {}}
	disks.Store(folder, d)
	t.Cleanup(func() { disks.Delete(folder) })
	return d
}

// contents returns each file as a power cut would leave it. reaches decides for each unsynced write
// whether it got to the disk.
func (d *disk) contents(reaches func() bool) map[string][]byte {
	all := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		all[name] = d.files[name].contents(reaches)
	}
	return all
}

func (f *diskFile) contents(reaches func() bool) []byte {
	data := slices.Clone(f.synced)
	for _, apply := range f.unsynced {
		if reaches() {
			data = apply(data)
		}
	}
	return data
}

type trackingVFS struct{ vfs.VFSFilename }

func (v trackingVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, opened, err := v.VFSFilename.OpenFilename(name, flags)
	found, tracked := disks.Load(filepath.Dir(name.String()))
	if err != nil || !tracked || flags&(vfs.OPEN_MAIN_DB|vfs.OPEN_WAL) == 0 {
		return file, opened, err
	}
	d := found.(*disk)
	return trackedFile{file.(sqlite.OSFile), d, d.files[filepath.Base(name.String())]}, opened, nil
}

// trackedFile writes to the real file, which stands for the operating system's cache.
type trackedFile struct {
	sqlite.OSFile
	disk  *disk
	state *diskFile
}

func (f trackedFile) WriteAt(p []byte, offset int64) (int, error) {
	written := slices.Clone(p)
	f.state.unsynced = append(f.state.unsynced, func(data []byte) []byte {
		data = grow(data, int(offset)+len(written))
		copy(data[offset:], written)
		return data
	})
	f.disk.afterWrite()
	return f.OSFile.WriteAt(p, offset)
}

func (f trackedFile) Truncate(size int64) error {
	f.state.unsynced = append(f.state.unsynced, func(data []byte) []byte { return grow(data, int(size))[:size] })
	return f.OSFile.Truncate(size)
}

func (f trackedFile) Sync(flags vfs.SyncFlag) error {
	*f.state = diskFile{synced: f.state.contents(func() bool { return true })}
	return f.OSFile.Sync(flags)
}

func grow(data []byte, size int) []byte { return append(data, make([]byte, max(0, size-len(data)))...) }
