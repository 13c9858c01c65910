package agent_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readPublicData(t *testing.T, name string) []byte {
	t.Helper()
	dir := os.Getenv("PITH_TEST_DATA")
	if dir == "" {
		t.Skipf("set PITH_TEST_DATA to a folder that holds %s", name)
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// publicCrawlers returns the instances of monperrus/crawler-user-agents.
func publicCrawlers(t *testing.T) (instances []string) {
	t.Helper()
	var crawlers []struct{ Instances []string }
	if err := json.Unmarshal(readPublicData(t, "crawler-user-agents.json"), &crawlers); err != nil {
		t.Fatal(err)
	}
	for _, c := range crawlers {
		instances = append(instances, c.Instances...)
	}
	return instances
}

// uapCase is a user agent with the family that uap-core's contributors gave it.
type uapCase struct{ userAgent, family string }

func uapCases(t *testing.T, name string) []uapCase {
	t.Helper()
	var cases []uapCase
	for line := range strings.Lines(string(readPublicData(t, name))) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch key {
		case "- user_agent_string":
			cases = append(cases, uapCase{userAgent: unquote(value)})
		case "family":
			cases[len(cases)-1].family = unquote(value)
		}
	}
	return cases
}

func unquote(value string) string {
	value = strings.TrimSpace(value)
	if len(value) >= 2 && (value[0] == '\'' || value[0] == '"') {
		return strings.ReplaceAll(value[1:len(value)-1], "''", "'")
	}
	return value
}
