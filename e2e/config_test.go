package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pith/internal/testkit/pithtest"
)

func fileWith(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	succeed(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	t.Parallel()
	db, token := newSQLite(t), "a-token-from-a-file-0123456789"
	config := fileWith(t, "pith.toml", fmt.Sprintf(`# a comment
db = %q
admin-token-file = %q
key-length = 9
key-max-density = 1e-5
allow-scheme = ["zoommtg", "slack"]
allow-anonymous = true
visit-retention = "90d"
user-limit = "5/m"
`, db, fileWith(t, "token", token+"\n")))
	n := (&node{ownToken: true, env: []string{"PITH_CONFIG=" + config, "PITH_KEY_LENGTH=10"}}).start(t)
	same(t, "the server's key length", len(n.WithToken(token).Create(t, pithtest.JSON{"url": "slack://open"}).Key), 10)
	n.WithToken("").Create(t, numbered(0))

	c := cli{flags: []string{"--config", config}}
	length := func(c cli, flags ...string) int {
		return len(keyOf(c.run(t, append([]string{"shorten", numberedURL(1)}, flags...)...)))
	}
	variable := c.withEnv("PITH_KEY_LENGTH=11")
	same(t, "lengths", []int{length(c), length(variable), length(variable, "--key-length", "12"), length(local(db))}, []int{9, 11, 12, 10})
	c.withEnv("PITH_DB_FILE="+fileWith(t, "db", "elsewhere.db")).fails(t, 1, "elsewhere.db", "list")
}

func TestMistakeInTheFileNamesItself(t *testing.T) {
	t.Parallel()
	for content, says := range map[string]string{
		`lisen = ":80"`:                 "pith.toml: lisen: is not an option",
		`public_url = "x"`:              "write public-url",
		`force = true`:                  "force: is not an option",
		"[server]\nlisten = ':80'":      "server.listen: is not an option; the file has no tables",
		"[server]":                      "server: is not an option; the file has no tables",
		`key-length = 7.5`:              "pith.toml: key-length: expected",
		`key-length = true`:             "key-length: must be a number",
		`listen = 8080`:                 "listen: must be text in quotes",
		`acme = "maybe"`:                "pith.toml: acme: ",
		`cache-age = 10`:                "cache-age: \"10\" is not a span of time",
		`trusted-proxy = [1]`:           "trusted-proxy: must be a list",
		`log-level = "loud"`:            "log-level: must be one of debug",
		`user-limit = "lots"`:           "user-limit: must be off",
		`db-file = "missing"`:           "db-file: open missing",
		"db = 'a'\ndb-file = 'b'":       "set db or db-file, not both",
		"\nlisten = localhost":          "pith.toml, line 2: listen",
		"listen = 'a'\nlisten = 'b'":    "pith.toml, line 2",
		"admin-token = unquotedsecret1": "admin-token: give it once, in quotes",
	} {
		cli{}.fails(t, 2, says, "version", "--config", fileWith(t, "pith.toml", content))
	}
	cli{}.fails(t, 2, "--config: open missing.toml", "version", "--config", "missing.toml")
	cli{}.fails(t, 1, "cache-mib must be from", "serve", "--listen", "127.0.0.1:0", "--config", fileWith(t, "pith.toml", "\uFEFFcache-mib = 0\r\n"))
}
