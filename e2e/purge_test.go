package e2e_test

import (
	"net/url"
	"strings"
	"testing"

	sqlitedriver "github.com/ncruces/go-sqlite3/driver"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

func sqliteNumber(t testing.TB, db, query string) (n int) {
	t.Helper()
	conn, err := sqlitedriver.Open("file:" + db + "?mode=ro")
	succeed(t, err)
	defer conn.Close()
	succeed(t, conn.QueryRow(query).Scan(&n))
	return n
}

func TestAPurgeFromTheCommandLineLeavesNoTextBehind(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	for _, key := range []string{"first", "second"} {
		secret := "confidential-" + key
		l := n.Create(t, pithtest.JSON{"url": "https://example.com/" + secret, "key": key, "title": secret, "tags": []string{secret}, "external_id": secret})
		n.ExpectRedirect(t, key, l.URL)
		n.Patch(t, key, numbered(0))
	}
	n.AwaitClicks(t)
	same(t, "on disk before", onDisk(t, n.db, "confidential-first"), true)
	local(n.db).run(t, "delete", "--purge", "first")
	same(t, "on disk beside a running server", onDisk(t, n.db, "confidential-first"), false)

	n.kill(t)
	local(n.db).run(t, "delete", "--purge", "second")
	same(t, "on disk with no server", onDisk(t, n.db, "confidential"), false)
}

func TestAMissingSearchIndexIsLoggedAndMadeLater(t *testing.T) {
	t.Parallel()
	server := testserver.Postgres(t)
	address := server.NewDatabase(t)
	admin := server.Open(t, address)
	_, err := admin.Exec("CREATE ROLE limited LOGIN PASSWORD 'secret'; GRANT ALL ON SCHEMA public TO limited")
	succeed(t, err)
	limited, err := url.Parse(address)
	succeed(t, err)
	limited.User = url.UserPassword("limited", "secret")

	n := startNode(t, limited.String())
	pithtest.Eventually(t, "the log names the remedy", func() bool { return strings.Contains(n.log.String(), "CREATE EXTENSION pg_trgm") })
	_, err = admin.Exec("CREATE EXTENSION pg_trgm")
	succeed(t, err)
	pithtest.Eventually(t, "the index is made", func() (made bool) {
		succeed(t, admin.QueryRow("SELECT EXISTS (SELECT 1 FROM pg_index WHERE indexrelid = to_regclass('links_trigrams') AND indisvalid)").Scan(&made))
		return made
	})
}
