// Package partial makes files that get their name only once they are whole, and removes the
// unfinished files of processes that were killed.
package partial

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
)

// Each unfinished file has a folder of its own, with a lock file that its process holds. The lock
// is not on the file itself, since on NFS and the BSDs that would conflict with SQLite's locks.
const (
	folderPrefix = "pith-partial-"
	lockName     = "lock"
	dataName     = "data"
	createTries  = 10
)

var folderName = regexp.MustCompile(`^` + folderPrefix + `[A-Z2-7]{26}$`)

var errSwept = errors.New("another process removed the temporary folder")

// File is an unfinished file, which only its owner can read.
type File struct {
	// Path is where to write. Files whose names start with it, such as SQLite's journal, are removed with it.
	Path   string
	target string
	lock   *flock.Flock
}

// Create makes an empty File that Commit will name target. It first removes every File in target's
// folder whose process has ended. The caller must call Discard, also after Commit.
func Create(target string) (*File, error) {
	parent, err := filepath.Abs(filepath.Dir(target))
	if err != nil {
		return nil, err
	}
	Sweep(parent)
	for range createTries {
		var f *File
		if f, err = create(filepath.Join(parent, folderPrefix+rand.Text()[:26]), target); err == nil {
			return f, nil
		} else if !errors.Is(err, errSwept) {
			break
		}
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err // the temporary name means nothing to the user
	}
	return nil, fmt.Errorf("cannot write in %s: %w", filepath.Dir(target), err)
}

// create returns errSwept if another process took the folder for abandoned before it was locked.
func create(folder, target string) (*File, error) {
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, err
	}
	f := inFolder(folder, os.O_CREATE)
	f.target = target
	// On a file system without locks, Sweep cannot lock either, and so leaves the folder alone.
	if locked, err := f.lock.TryLock(); !locked && err == nil {
		return nil, errSwept
	}
	err := os.WriteFile(f.Path, nil, 0o600)
	if err == nil {
		_, err = os.Stat(f.lock.Path())
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errSwept
	}
	if err != nil {
		f.Discard()
		return nil, err
	}
	return f, nil
}

func inFolder(folder string, flag int) *File {
	// NFS gives an exclusive lock only on a file that is open for writing.
	return &File{Path: filepath.Join(folder, dataName), lock: flock.New(filepath.Join(folder, lockName), flock.SetFlag(os.O_RDWR|flag))}
}

// Sweep removes every File in a folder whose process has ended, as Create does. It ignores errors,
// since a file that it cannot remove costs only space.
func Sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !folderName.MatchString(entry.Name()) {
			continue
		}
		folder := filepath.Join(parent, entry.Name())
		f := inFolder(folder, 0)
		if locked, err := f.lock.TryLock(); locked {
			f.Discard()
		} else if errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(folder) // only if it is empty
		}
	}
}

// Commit puts the file on disk and gives it its name, replacing any file of that name.
func (f *File) Commit() error {
	file, err := os.OpenFile(f.Path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Path, f.target); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(f.target))
}

// Discard removes the temporary folder, with the file unless that has been committed.
func (f *File) Discard() {
	folder := filepath.Dir(f.Path)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), dataName) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	// The lock file goes last, so that the next sweep finishes a Discard that was killed.
	stillThere := os.Remove(f.lock.Path()) != nil
	_ = f.lock.Unlock()
	if stillThere {
		_ = os.Remove(f.lock.Path()) // Windows removes no open file
	}
	_ = os.Remove(folder)
}
