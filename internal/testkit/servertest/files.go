package servertest

import (
	"os"
	"path/filepath"
	"testing"
)

// CasesDir holds the labelled cases.
var CasesDir = Testdata("cases")

// ReadJSON parses the JSON file at the joined path.
func ReadJSON[T any](t testing.TB, path ...string) T {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return Decode[T](t, raw)
}

// Testdata returns the path of a file in the repository's testdata folder, from any package.
func Testdata(name string) string {
	for dir := Must(os.Getwd()); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, "testdata", name)
		}
	}
	panic("the tests are running outside the repository")
}

// KeptExport returns the export in format 1.
func KeptExport() string { return string(Must(os.ReadFile(Testdata("export-1.jsonl")))) }

// KeptDatabase returns a copy of the database in format 1.
func KeptDatabase(t *testing.T) string {
	db := NewDatabase(t)
	Same(t, "copying", os.WriteFile(db, Must(os.ReadFile(Testdata("database-1.sqlite"))), 0o600), nil)
	return db
}
