package servertest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// Each returns the cases, and fails the test if there are none, since a loop over them would check nothing.
func Each[T any](t testing.TB, cases []T) []T {
	t.Helper()
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	return cases
}

// Same ends the test unless got and want are deeply equal.
func Same[T any](t pithtest.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// InternalText matches words from a library or from the code, which no message to a user should hold.
var InternalText = regexp.MustCompile(`(?i:sqlite|\bsql\b)|Go (struct|value)|json: |strconv|huma|\.go:|%!`)

// ExpectProblem expects an RFC 9457 error with the status, which names the field and shows no internal text.
func ExpectProblem(t testing.TB, r pithtest.Response, status int, field string) api.Problem {
	t.Helper()
	p := r.Problem()
	if r.Status != status || p.Status != status || p.Field != field {
		t.Fatalf("got %v, want %d about %q", r, status, field)
	}
	if r.Header.Get("Content-Type") != "application/problem+json" || p.Type == "" || p.Title == "" || p.Code == "" || p.Detail == "" {
		t.Fatalf("not a whole problem: %v, %v", r.Header, r)
	}
	if InternalText.MatchString(p.Detail) {
		t.Fatalf("the error shows internal text: %v", r)
	}
	return p
}

// Decode parses JSON.
func Decode[T any](t testing.TB, raw []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(raw, &value); err != nil {
		t.Fatalf("decoding %.200s: %v", raw, err)
	}
	return value
}

// KeysOf returns the links' keys.
func KeysOf(links []api.Link) (keys []string) {
	for _, l := range links {
		keys = append(keys, l.Key)
	}
	return keys
}

// Distinct counts the different values.
func Distinct(values []string) int {
	set := map[string]bool{}
	for _, v := range values {
		set[v] = true
	}
	return len(set)
}

// With returns fields with more laid over them.
func With(fields, more Object) Object {
	merged := maps.Clone(fields)
	maps.Copy(merged, more)
	return merged
}

// SameFile is Same for long texts. It shows the first line that differs.
func SameFile(t testing.TB, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		Same(t, fmt.Sprint(what, ", line ", i+1), gotLines[i], wantLines[i])
	}
	Same(t, what+", lines", len(gotLines), len(wantLines))
}

// Must returns the value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
