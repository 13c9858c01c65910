//go:build unix

package restore

import (
	"os"
	"syscall"
)

// inheritOwner gives a file that root has made to the owner of the first of models that exists, since the
// server could not open the file otherwise.
func inheritOwner(path string, models ...string) error {
	for _, model := range models {
		if info, err := os.Stat(model); err == nil && os.Geteuid() == 0 {
			owner := info.Sys().(*syscall.Stat_t)
			return os.Chown(path, int(owner.Uid), int(owner.Gid))
		}
	}
	return nil
}
