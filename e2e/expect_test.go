package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
)

func numberedURL(i int) string     { return fmt.Sprint("https://example.com/", i) }
func numbered(i int) pithtest.JSON { return pithtest.JSON{"url": numberedURL(i)} }

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("decoding %.200s: %v", text, err)
	}
	return value
}

// fails expects an exit status, no output, and a message that holds says.
func (c cli) fails(t testing.TB, status int, says string, args ...string) {
	t.Helper()
	if o := c.try(t, args...); o.status != status || o.stdout != "" || !strings.HasPrefix(o.stderr, "pith: ") || !strings.Contains(o.stderr, says) {
		t.Errorf("%v\nwant status %d and a message with %q", o, status, says)
	}
}

// filesIn returns the contents of a folder's files, by name.
func filesIn(t testing.TB, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(content)
	}
	return files
}

// onDisk reports whether text is in a SQLite database or in any file beside it.
func onDisk(t testing.TB, db, text string) bool {
	t.Helper()
	for _, content := range filesIn(t, filepath.Dir(db)) {
		if strings.Contains(content, text) {
			return true
		}
	}
	return false
}
