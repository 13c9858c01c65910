package geo

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"time"
)

// timestampGrain is the coarsest resolution of modification times on any file system.
const timestampGrain = 2 * time.Second

var errUnchanged = errors.New("file unchanged")

// watchedFile reads a file only when its contents have changed.
type watchedFile struct {
	path     string
	seen     os.FileInfo // nil before the first read
	checksum uint32
	// settled is false if the file was modified so recently, when read, that another write could
	// follow with the same modification time.
	settled bool
}

// readIfChanged returns errUnchanged if the contents are those that it last returned.
func (f *watchedFile) readIfChanged() ([]byte, error) {
	before, err := os.Stat(f.path)
	if err != nil {
		return nil, err
	}
	if !before.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; give the path of a .mmdb file", f.path)
	}
	if f.settled && sameVersion(f.seen, before) {
		return nil, errUnchanged
	}
	settled := time.Since(before.ModTime()).Abs() > timestampGrain
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	if after, err := os.Stat(f.path); err != nil || !sameVersion(before, after) {
		return nil, fmt.Errorf("%s changed while it was being read", f.path)
	}
	checksum := crc32.ChecksumIEEE(data)
	unchanged := f.seen != nil && f.seen.Size() == before.Size() && f.checksum == checksum
	f.seen, f.checksum, f.settled = before, checksum, settled
	if unchanged {
		return nil, errUnchanged
	}
	return data, nil
}

func sameVersion(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
