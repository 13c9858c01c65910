//go:build linux || darwin

package sqlite

import "syscall"

func freeBytes(folder string) (free int64, known bool) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(folder, &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err == nil && disk.Blocks > 0 //nolint:unconvert // the type differs between systems
}
