package pithtest_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A test may skip by itself only to ask for one of the variables that CI does not set.
func TestNoSkipEscapesRequireAll(t *testing.T) {
	skip, allowed := regexp.MustCompile(`(?m)\b(t|tb|b|f)\.Skip(f|Now)?\b.*$`), regexp.MustCompile(`PITH_TEST_(FULL|CITUS|DATA)|PITH_WRITE_FIXTURES`)
	root := os.DirFS("../../..")
	for _, folder := range []string{"bench", "cmd", "e2e", "internal"} {
		err := fs.WalkDir(root, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasPrefix(path, "internal/testkit/pithtest/skip") {
				return err
			}
			source, err := fs.ReadFile(root, path)
			for _, call := range skip.FindAll(source, -1) {
				if !allowed.Match(call) {
					t.Errorf("%s: replace %s with pithtest.Unavailable or pithtest.Unprivileged", path, call)
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
