package e2e_test

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func TestFlagBeatsVariableWhichBeatsWhatTheServerRanWith(t *testing.T) {
	t.Parallel()
	n := (&node{
		db: newSQLite(t), flags: []string{"--key-length", "9"}, env: []string{"PITH_KEY_LENGTH=8", "PITH_PUBLIC_URL=https://server.example", "PITH_KEY_ALPHABET=0123456789"},
	}).start(t)
	variables := local(n.db).withEnv("PITH_KEY_LENGTH=10", "PITH_PUBLIC_URL=https://variable.example")
	for _, c := range []struct{ got, want string }{
		{n.Create(t, numbered(0)).ShortURL, `server.example/\d{9}`},
		{local(n.db).run(t, "shorten", "example.com"), `server.example/\d{9}`},
		{variables.run(t, "shorten", "example.com"), `variable.example/\d{10}`},
		// A flag that is given its default value has still been given.
		{variables.run(t, "shorten", "example.com", "--key-length", "7", "--public-url", "https://flag.example"), `flag.example/\d{7}`},
		{local(n.db).run(t, "shorten", "example.com"), `server.example/\d{9}`},
	} {
		if !regexp.MustCompile("^https://" + c.want + "$").MatchString(c.got) {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}

func TestLocalCommandFollowsTheServersLastRun(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	same(t, "before any run", local(db).run(t, "shorten", "example.com", "--key", "a"), "http://127.0.0.1:8080/a")

	startNode(t, db, "--public-url", publicURL, "--key-strategy", "counter", "--counter-order", "plain", "--counter-start", "62", "--allow-scheme", "slack").stop(t)
	same(t, "after a run", local(db).run(t, "shorten", "slack://open"), publicURL+"/10")

	n := startNode(t, db)
	same(t, "after another", local(db).run(t, "shorten", "example.com", "--key", "b"), n.Base+"/b")
	local(db).fails(t, 1, "--allow-scheme", "shorten", "slack://open")
}

func TestLocalCommandNeedsTheCounterSecretThatTheServerWasGiven(t *testing.T) {
	t.Parallel()
	const secret = "the-secret-of-the-shuffle"
	n := startNode(t, newSQLite(t), "--key-strategy", "counter", "--counter-secret", secret)
	local(n.db).fails(t, 1, "--counter-secret", "shorten", "example.com")
	first := local(n.db).withEnv("PITH_COUNTER_SECRET_FILE="+fileWith(t, "secret", secret+"\n")).run(t, "shorten", "example.com")
	same(t, "the first key", keyOf(first), keyOf(local(newSQLite(t)).run(t, "shorten", "example.com", "--strategy", "counter", "--counter-secret", secret)))
}

func TestSecretsCanComeFromFiles(t *testing.T) {
	t.Parallel()
	db, tokenFile := newSQLite(t), fileWith(t, "secret", pithtest.Token+"\n")
	n := (&node{ownToken: true, env: []string{"PITH_DB_FILE=" + fileWith(t, "secret", db+"\n"), "PITH_ADMIN_TOKEN_FILE=" + tokenFile}}).start(t)
	same(t, "status without a token", n.Do(t, http.MethodGet, api.Prefix+"/links", nil).Status, http.StatusUnauthorized)

	c := cli{}.withEnv("PITH_SERVER=" + n.Base)
	c.withEnv("PITH_TOKEN_FILE="+tokenFile).run(t, "shorten", numberedURL(0), "--key", "menu")
	same(t, "the link in the database", local(db).run(t, "expand", "menu"), numberedURL(0))

	c.withEnv("PITH_TOKEN_FILE="+fileWith(t, "secret", "wrong")).run(t, "list", "--token", pithtest.Token)
	c.withEnv("PITH_TOKEN=wrong").run(t, "list", "--token", pithtest.Token)
	c.withEnv("PITH_TOKEN=", "PITH_TOKEN_FILE="+tokenFile).run(t, "list")
	c.withEnv("PITH_TOKEN="+pithtest.Token, "PITH_TOKEN_FILE="+tokenFile).fails(t, 2, "not both", "list")
	c.withEnv("PITH_TOKEN_FILE="+tokenFile+".missing").fails(t, 2, "PITH_TOKEN_FILE", "list")
	c.withEnv("PITH_TOKEN_FILE="+fileWith(t, "secret", "\n")).fails(t, 2, "empty", "list")
}

func TestTypedDatabaseBeatsAServerInTheEnvironment(t *testing.T) {
	t.Parallel()
	n, db := startNode(t, newSQLite(t)), newSQLite(t)
	c := cli{}.withEnv("PITH_SERVER="+n.Base, "PITH_TOKEN="+n.Token, "PITH_DB="+db)
	c.run(t, "shorten", numberedURL(0), "--key", "menu")
	c.run(t, "shorten", numberedURL(1), "--key", "menu", "--db", db)
	n.ExpectRedirect(t, "menu", numberedURL(0))
	same(t, "the local link", local(db).run(t, "expand", "menu"), numberedURL(1))
}

func TestOnlyServeAndShortenCreateADatabase(t *testing.T) {
	t.Parallel()
	c := cli{dir: t.TempDir()}
	for _, line := range []string{"expand a", "list", "stats a", "keyspace", "edit a --title T", "delete a"} {
		c.fails(t, 1, "--db", strings.Fields(line)...)
	}
	contains(t, c.run(t, "keyspace", "--links", "10000000"), "916,132,832", "Recommended length: 7")
	c.run(t, "version")
	same(t, "files", len(filesIn(t, c.dir)), 0)

	c.run(t, "shorten", numberedURL(0), "--key", "a")
	same(t, "the link in pith.db", local(filepath.Join(c.dir, "pith.db")).run(t, "expand", "a"), numberedURL(0))
}

func TestFailedStartNamesTheFlagAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	c, taken := cli{dir: t.TempDir()}, strings.TrimPrefix(startNode(t, newSQLite(t)).Base, "http://")
	c.fails(t, 1, "--listen", "serve", "--listen", taken)
	for _, flag := range []string{"--admin-token=short", "--key-alphabet=a", "--public-url=nowhere at all", "--db=missing/pith.db", "--db=."} {
		name, _, _ := strings.Cut(flag, "=")
		c.fails(t, 1, name, "serve", "--listen", "127.0.0.1:0", flag)
	}
	same(t, "files", len(filesIn(t, c.dir)), 0)
}

func TestFileThatIsNoDatabaseIsLeftAlone(t *testing.T) {
	t.Parallel()
	content := strings.Repeat("https://example.com/\n", 100)
	path := fileWith(t, "secret", content)
	local(path).fails(t, 1, "database", "shorten", "example.com")
	same(t, "files", filesIn(t, filepath.Dir(path)), map[string]string{filepath.Base(path): content})
}

func TestLogCanBeJSON(t *testing.T) {
	t.Parallel()
	n := (&node{db: newSQLite(t), flags: []string{"--log-format", "json"}, ownToken: true}).start(t)
	n.Create(t, numbered(0))
	n.stop(t)
	contains(t, n.log.String(), "/-/join/")
	for _, line := range lines(n.log.String()) {
		same(t, "level of "+line, decode[struct{ Level string }](t, line).Level, "INFO")
	}
}
