package importer

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"pith/internal/transfer/source"
)

// The dashboard maps every column once one menu has been changed, which must not change how the others are read.
func TestMappingColumnsAsTheyWereDetectedChangesNothing(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("../../../testdata/cases/imports/*")
	check(t, err)
	read := func(content []byte, o Reading) (columns []Column, records []source.Record, err error) {
		file, err := source.Open(t.Context(), bytes.NewReader(content), o)
		if err != nil {
			return nil, nil, err
		}
		defer file.Close()
		for record, err := range file.Links() {
			check(t, err)
			records = append(records, *record)
		}
		return file.Columns, records, nil
	}
	compared := 0
	for _, path := range paths {
		content, err := os.ReadFile(path)
		check(t, err)
		columns, detected, err := read(content, Reading{TZ: "UTC"})
		if err != nil || len(columns) == 0 {
			continue
		}
		compared++
		if _, mapped, err := read(content, Reading{TZ: "UTC", Map: MapOf(columns)}); err != nil || !reflect.DeepEqual(mapped, detected) {
			t.Errorf("%s: got %+v, %v, want %+v", filepath.Base(path), mapped, err, detected)
		}
	}
	if compared < 10 {
		t.Errorf("only %d files have columns", compared)
	}
}
