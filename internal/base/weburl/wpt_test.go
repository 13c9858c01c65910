package weburl

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

type wptCase struct {
	Input, Href string
	Base        *string
	Failure     bool
}

// loadWPT returns the web-platform-tests cases whose input is an http or https URL
// that does not depend on a base.
func loadWPT(t *testing.T) []wptCase {
	t.Helper()
	dir := os.Getenv("PITH_TEST_DATA")
	if dir == "" {
		t.Skip("set PITH_TEST_DATA to a folder that holds urltestdata.json from web-platform-tests")
	}
	var entries []json.RawMessage
	readJSON(t, filepath.Join(dir, "urltestdata.json"), &entries)

	webScheme := regexp.MustCompile(`^[\x00- ]*(?i:https?):(//)?`)
	ignored := strings.NewReplacer("\t", "", "\n", "", "\r", "")
	var cases []wptCase
	for _, entry := range entries {
		if entry[0] == '"' {
			continue // a comment
		}
		var c wptCase
		if err := json.Unmarshal(entry, &c); err != nil {
			t.Fatal(err)
		}
		if m := webScheme.FindStringSubmatch(ignored.Replace(c.Input)); m != nil && (c.Base == nil || m[1] != "") {
			cases = append(cases, c)
		}
	}
	return cases
}

func TestNormalizeAgreesWithWebPlatformTests(t *testing.T) {
	// exceptions gives, by input, the reason for each known disagreement.
	exceptions := map[string]string{}

	cases, policy := loadWPT(t), newPolicy(t)
	agreed, excused := 0, map[string]bool{}
	for _, c := range cases {
		got, err := policy.NormalizeStored(c.Input)
		switch {
		case (err != nil) == c.Failure && got == c.Href:
			agreed++
		case exceptions[c.Input] != "":
			excused[c.Input] = true
		default:
			t.Errorf("Normalize(%+q) = %q, %v; want %q", c.Input, got, err, c.Href)
		}
	}
	for input := range exceptions {
		if !excused[input] {
			t.Errorf("the exception for %+q is stale", input)
		}
	}
	t.Logf("%d of %d cases agree", agreed, len(cases))
	if len(cases) == 0 || agreed*100 < len(cases)*97 {
		t.Error("at least 97% must agree")
	}
}
