//go:build !unix

package restore

// inheritOwner does nothing, since on Windows a new file takes its folder's permissions.
func inheritOwner(string, ...string) error { return nil }
