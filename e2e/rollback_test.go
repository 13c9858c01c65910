package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/release"
)

// followGuide runs the first commands under a heading of the guide to upgrading, in a folder.
func followGuide(t *testing.T, heading, dir string) {
	t.Helper()
	guide, err := os.ReadFile("../docs/guides/upgrading.md")
	succeed(t, err)
	script := regexp.MustCompile("(?s)### " + heading + ".*?```sh\n(.*?)```").FindSubmatch(guide)[1]
	shell := exec.Command(pithtest.Program(t, "sh", "dash"), "-ec", `pith() { "$0" "$@"; }; `+string(script), binary)
	shell.Dir, shell.Env = dir, environment([]string{"PATH=" + os.Getenv("PATH")})
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestTheGuidesFilterTurnsAnExportIntoFormat1(t *testing.T) {
	t.Parallel()
	pithtest.Program(t, "jq", "jq")
	db := release.SQLite().Database(t)
	c, dir := local(db), filepath.Dir(db)
	for _, command := range []string{
		"migrate", "user add carol", "domain add b.example", "domain edit b.example --default-keys", "settings --time-zone Europe/Berlin",
		"team add Staff", "domain edit b.example --directory --directory-team Staff --ios-app ABCDE12345.com.example.app",
		"shorten https://example.com/new --key since --owner carol --track-conversions", "share add since",
		"shorten https://example.com/ --key sale --max-clicks 9 --once-per-visitor --starts-at 2020-01-01 --waiting-url https://example.com/soon --card-title Sale",
		"shorten https://example.com/ --template --confirm", "domain qr-style b.example --color 1a237e",
		"shorten https://example.com/ --key stopped --owner carol --fallback-url https://example.com/fallback", "edit stopped --disabled",
		"shorten https://example.com/ --key erased --owner carol", "delete --purge erased",
		"webhook add nowhere.test --event link.broken --event link.edited",
	} {
		c.run(t, strings.Fields(command)...)
	}
	n := startNode(t, db)
	same(t, "a visit", n.Do(t, "GET", "/since?utm_source=poster", nil).Status, 302)
	n.ExpectRedirect(t, "sale", "https://example.com/")
	n.stop(t)
	followGuide(t, "Carrying the data back", dir)

	file := filepath.Join(dir, "format-1.jsonl")
	back := local(newSQLite(t))
	back.run(t, "import", file)
	same(t, "that a webhook keeps a new event", strings.Contains(back.run(t, "webhook", "--json"), "link.broken"), false)
	same(t, "a link made since", back.run(t, "expand", "since"), "https://example.com/new")
	same(t, "the number of links", len(lines(back.run(t, "list", "--state", "any", "--json"))), len(lines(c.run(t, "list", "--state", "any", "--json"))))
	same(t, "that a takedown keeps its fallback", strings.Contains(back.run(t, "list", "--key", "stopped", "--json"), "/fallback"), false)
	text, err := os.ReadFile(file)
	succeed(t, err)
	contains(t, string(text), `{"pith_export":1,`, `{"tombstone":{"key":"erased"`)
}
