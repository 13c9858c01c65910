//go:build !unix

package partial

// SyncFolder does nothing, since Windows cannot sync a folder.
func SyncFolder(string) error { return nil }
