//go:build unix

package partial

import (
	"errors"
	"os"
	"syscall"
)

// SyncFolder makes a rename in the folder outlast a power cut, where the file system can.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if errors.Is(err, os.ErrPermission) {
		return nil // a drop folder may be written to but not read
	} else if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
