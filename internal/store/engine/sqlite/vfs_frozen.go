package sqlite

import (
	"io"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

// To read a database in WAL mode, SQLite first builds an index of the log in the -shm file, and on a
// full disk it cannot. A frozen connection keeps that index in its own memory instead, which SQLite
// does in exclusive locking mode, and so needs no space. It reads the database as it was when the
// connection opened. It keeps no writer out, so it must be replaced once the files have changed.
const frozenVFSName = "pith-frozen"

// frozenQuery adds to a URI's options. The locking mode comes first, since other pragmas may read the
// database, and the VFS last, since SQLite takes the last one named.
func frozenQuery(query string) string {
	return "_pragma=locking_mode(exclusive)&" + query + "&vfs=" + frozenVFSName
}

func init() { vfs.Register(frozenVFSName, frozenVFS{vfs.Find("").(vfs.VFSFilename)}) }

// frozenVFS neither writes to nor deletes a database or its log.
type frozenVFS struct{ vfs.VFSFilename }

func (frozenVFS) Delete(string, bool) error { return sqlite3.READONLY }

func (v frozenVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if flags&(vfs.OPEN_MAIN_DB|vfs.OPEN_WAL) == 0 {
		return v.VFSFilename.OpenFilename(name, flags)
	}
	flags = flags&^(vfs.OPEN_READWRITE|vfs.OPEN_CREATE) | vfs.OPEN_READONLY
	if flags&vfs.OPEN_WAL != 0 && stampOf(name.String()).size == 0 {
		return emptyLog{}, flags, nil
	}
	file, flags, err := v.VFSFilename.OpenFilename(name, flags)
	if err != nil {
		return nil, flags, err
	}
	return &frozenFile{File: file, database: name.Database(), opened: stampOf(name.Database())}, flags, nil
}

// frozenFile is a database or its log. It has no shared memory.
type frozenFile struct {
	vfs.File
	database string
	opened   stamp // of the database
}

// Lock only pretends to take an exclusive lock, so that other connections can work. The shared lock is
// real: it tells a restore that the database is in use.
func (f *frozenFile) Lock(level vfs.LockLevel) error {
	if level > vfs.LOCK_SHARED {
		return nil
	}
	return f.File.Lock(level)
}

// ReadAt fails once a checkpoint has begun, since pages of two versions could be mixed. Until then
// a writer only appends to the log.
func (f *frozenFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	if stampOf(f.database) != f.opened {
		return 0, sqlite3.IOERR_READ
	}
	return n, err
}

// emptyLog stands in for a log that is missing, which a full disk may refuse to create.
type emptyLog struct{}

func (emptyLog) Close() error                                    { return nil }
func (emptyLog) ReadAt([]byte, int64) (int, error)               { return 0, io.EOF }
func (emptyLog) WriteAt([]byte, int64) (int, error)              { return 0, sqlite3.READONLY }
func (emptyLog) Truncate(int64) error                            { return sqlite3.READONLY }
func (emptyLog) Sync(vfs.SyncFlag) error                         { return nil }
func (emptyLog) Size() (int64, error)                            { return 0, nil }
func (emptyLog) Lock(vfs.LockLevel) error                        { return nil }
func (emptyLog) Unlock(vfs.LockLevel) error                      { return nil }
func (emptyLog) CheckReservedLock() (bool, error)                { return false, nil }
func (emptyLog) SectorSize() int                                 { return 0 }
func (emptyLog) DeviceCharacteristics() vfs.DeviceCharacteristic { return 0 }
