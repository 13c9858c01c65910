package archive

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pith/internal/base/fault"
)

// rewrite reads the records of an instance's export, and writes them as a new export would, but with the rows last.
func rewrite(t *testing.T, version int, records string) (string, error) {
	r, err := newReader(strings.NewReader(fmt.Sprintf(`{"pith_export":%d,"scope":"instance"}`+"\n%s\n"+`{"end":{}}`, version, records)))
	if err != nil {
		t.Fatal(err)
	}
	var rows []Row
	for {
		row, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
		if row.Audit == nil { // its users get their IDs from the store
			rows = append(rows, row)
		}
	}
	var out bytes.Buffer
	w := &writer{encoder: json.NewEncoder(&out), secrets: true}
	err = w.instance(&r.Instance)
	for _, row := range rows {
		err = errors.Join(err, w.row(row))
	}
	if err != nil {
		t.Fatalf("what was read cannot be written: %v", err)
	}
	return out.String(), nil
}

// addRecords seeds f with one record of each shape in an export, after the line of any domain that it names.
func addRecords(f *testing.F, path string) {
	file, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	shapes := map[string]bool{}
	for text := range strings.Lines(string(file)) {
		var record map[string]map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &record) != nil {
			continue // the header
		}
		for kind, members := range record {
			if shape := fmt.Sprint(kind, slices.Sorted(maps.Keys(members))); !shapes[shape] {
				if shapes[shape] = true; len(members["domain"]) > len(`""`) {
					text = fmt.Sprintf(`{"domain":{"name":%s}}`+"\n%s", members["domain"], text)
				}
				f.Add(text, strings.HasSuffix(path, "-1.jsonl"))
			}
		}
	}
}

func FuzzARecordIsRefusedOrSurvivesAnotherExport(f *testing.F) {
	exports, _ := filepath.Glob("../../../testdata/export-*.jsonl")
	for _, path := range exports {
		addRecords(f, path)
	}
	f.Add(`{"day":{"link":2,"start":"2029-05-06T00:00:00Z","lists":{"quarters":[{"value":"28","clicks":1}]}}}`, true)
	f.Add(`{"day":{"link":2,"start":"2029-05-06T00:00:00Z","clicks":-1}}`, false)
	f.Fuzz(func(t *testing.T, records string, old bool) {
		version := Version
		if old {
			version = 1
		}
		first, err := rewrite(t, version, records)
		if fault.Is(err, fault.Invalid) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		if second, err := rewrite(t, Version, first); err != nil || second != first {
			t.Fatalf("exported as\n%sand then as\n%s%v", first, second, err)
		}
	})
}
