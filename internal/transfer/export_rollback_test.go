package transfer_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

// fieldsQuery prints each field of an export, at any depth, after its kind of line. Kinds that have the same
// fields go by one name.
const fieldsQuery = `[inputs | del(.generator.counters) | keys[0] as $kind | .[$kind] | (.. | objects | keys[]), "" |
	"\({change: "link", quarter: "day", pending_click: "visit", invitation: "token"}[$kind] // $kind).\(.)"] | unique[]`

// expectWayBack passes an export through the filter of the guide to upgrading. The earlier version refuses a
// field that it does not know, so the filter must remove each new one.
func expectWayBack(t *testing.T, export string) {
	jq := func(input string, args ...string) string {
		command := exec.CommandContext(t.Context(), pithtest.Program(t, "jq", "jq"), args...)
		command.Stdin, command.Stderr = strings.NewReader(input), t.Output()
		return string(Must(command.Output()))
	}
	guide := string(Must(os.ReadFile("../../docs/guides/upgrading.md")))
	filtered := jq(export, "-c", regexp.MustCompile(`jq -c '([^']*)'`).FindStringSubmatch(guide)[1])
	known := strings.Fields(jq(string(Must(os.ReadFile("../../testdata/export-1.jsonl"))), "-nr", fieldsQuery))
	for field := range strings.FieldsSeq(jq(filtered, "-nr", fieldsQuery)) {
		if !slices.Contains(known, field) {
			t.Errorf("format 1 has no field %s", field)
		}
	}
}
