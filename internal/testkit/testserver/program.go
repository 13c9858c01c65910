package testserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"pith/internal/testkit/pithtest"
)

// findProgram returns the first candidate that can be run. A bare name is looked up on PATH.
func findProgram(t testing.TB, debianPackage string, candidates ...string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		pithtest.Unavailable(t, "test servers run only on Linux")
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	pithtest.Missing(t, candidates[0], debianPackage)
	return ""
}

// findFile returns the first candidate that exists.
func findFile(t testing.TB, debianPackage string, candidates ...string) string {
	t.Helper()
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	pithtest.Missing(t, candidates[0], debianPackage)
	return ""
}

// newestFirst expands a pattern whose wildcard is a version number of fixed width.
func newestFirst(pattern string) []string {
	paths, _ := filepath.Glob(pattern) // Fails only for a malformed pattern.
	slices.Reverse(paths)
	return paths
}
