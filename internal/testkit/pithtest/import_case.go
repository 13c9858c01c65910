package pithtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"pith/internal/web/api"
)

// ImportCase is what expected.json says of one file in testdata/cases/imports.
type ImportCase struct {
	// Flags are pairs of a flag and its value.
	Flags []string
	// Links has the fields that matter of each link, as the API names them, and its keys as "keys".
	// With no links, the import has to stop.
	Links         []map[string]json.RawMessage
	ReportedLines []int `json:"reported_lines"`
	// Says has what the message has to name if the import stops.
	Says []string
}

// ImportCases reads the cases in folder, by the name of their file.
func ImportCases(t TB, folder string) (cases map[string]ImportCase) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if files, _ := os.ReadDir(folder); err != nil || len(files) != len(cases)+1 {
		t.Fatalf("%d cases for %d files: %v", len(cases), len(files), err)
	}
	return cases
}

// ExpectStop checks the message of an import that has to stop.
func (c ImportCase) ExpectStop(t TB, message string) {
	t.Helper()
	if len(c.Says) == 0 || slices.ContainsFunc(c.Says, func(part string) bool { return !strings.Contains(message, part) }) {
		t.Fatalf("the message %q should have %q", message, c.Says)
	}
}

// ExpectReported checks the lines that an import has reported as errors.
func (c ImportCase) ExpectReported(t TB, s api.ImportSummary) {
	t.Helper()
	var lines []int
	for _, r := range s.Remarks {
		if r.Error {
			lines = append(lines, r.Line)
		}
	}
	if !slices.Equal(lines, c.ReportedLines) {
		t.Fatalf("got %+v, want errors on the lines %v", s.Remarks, c.ReportedLines)
	}
}

// ExpectLinks checks all the links that an instance has after the import.
func (c ImportCase) ExpectLinks(t TB, links []api.Link) {
	t.Helper()
	if len(links) != len(c.Links) {
		t.Fatalf("got %d links, want %d", len(links), len(c.Links))
	}
	for _, want := range c.Links {
		if !slices.ContainsFunc(links, func(l api.Link) bool { return hasFields(l, want) }) {
			t.Fatalf("no link has %s among %+v", want, links)
		}
	}
}

func hasFields(l api.Link, want map[string]json.RawMessage) bool {
	var got map[string]any
	text, _ := json.Marshal(struct {
		api.Link
		Keys []string `json:"keys"`
	}{l, append([]string{l.Key}, l.Aliases...)}) // cannot fail for a link
	_ = json.Unmarshal(text, &got)
	for name, raw := range want {
		var value any
		if json.Unmarshal(raw, &value) != nil || !reflect.DeepEqual(got[name], value) {
			return false
		}
	}
	return true
}
