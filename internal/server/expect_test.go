package server_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func same[T any](t pithtest.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

var internalText = regexp.MustCompile(`(?i:sqlite|\bsql\b)|Go (struct|value)|json: |strconv|huma|\.go:|%!`)

// expectProblem expects an RFC 9457 error with the status, which names the field and shows no internal text.
func expectProblem(t testing.TB, r pithtest.Response, status int, field string) api.Problem {
	t.Helper()
	p := r.Problem()
	if r.Status != status || p.Status != status || p.Field != field {
		t.Fatalf("got %v, want %d about %q", r, status, field)
	}
	if r.Header.Get("Content-Type") != "application/problem+json" || p.Type == "" || p.Title == "" || p.Code == "" || p.Detail == "" {
		t.Fatalf("not a whole problem: %v, %v", r.Header, r)
	}
	if internalText.MatchString(p.Detail) {
		t.Fatalf("the error shows internal text: %v", r)
	}
	return p
}

func decode[T any](t testing.TB, raw []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(raw, &value); err != nil {
		t.Fatalf("decoding %.200s: %v", raw, err)
	}
	return value
}

func readJSON[T any](t testing.TB, path ...string) T {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return decode[T](t, raw)
}

func keysOf(links []api.Link) (keys []string) {
	for _, l := range links {
		keys = append(keys, l.Key)
	}
	return keys
}

func distinct(values []string) int {
	set := map[string]bool{}
	for _, v := range values {
		set[v] = true
	}
	return len(set)
}

// with returns fields with more laid over them.
func with(fields, more object) object {
	merged := maps.Clone(fields)
	maps.Copy(merged, more)
	return merged
}
