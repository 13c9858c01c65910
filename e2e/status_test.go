package e2e_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

// awaitStatus runs pith status until it exits with a status, and has a line for each pattern.
func (c cli) awaitStatus(t *testing.T, exit int, patterns ...string) {
	t.Helper()
	var last outcome
	defer func() {
		if t.Failed() {
			t.Log(last)
		}
	}()
	pithtest.Eventually(t, "the status has "+strings.Join(patterns, ", "), func() bool {
		last = c.try(t, "status")
		for _, pattern := range patterns {
			if !regexp.MustCompile("(?m)^" + strings.ReplaceAll(pattern, " ", " +")).MatchString(last.stdout) {
				return false
			}
		}
		return last.status == exit
	})
}

func TestStatusOfOneServer(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	c := local(db)
	c.fails(t, 1, "no Pith database", "status")
	n := startNode(t, db, "--listen", loopbackPort(t))
	c.awaitStatus(t, 0, "ok servers", "unknown backup", "unknown redirects")
	c.run(t, "backup", filepath.Join(t.TempDir(), "copy.db"))
	remote(n).awaitStatus(t, 0, "ok backup", "Node .*, which made this report")
	same(t, "the state in JSON", decode[api.StatusReport](t, c.run(t, "status", "--json")).State, "ok")
	cli{flags: []string{"--server", n.Base, "--token", "wrong"}}.fails(t, 1, "not valid", "status")

	n.kill(t)
	c.awaitStatus(t, 4, "FAILING servers No answer from", "unknown clicks")
	remote(n).awaitStatus(t, 4, "FAILING servers The server cannot be asked", "unknown database")
	n.start(t)
	c.awaitStatus(t, 0, "ok servers")
	n.stop(t)
	c.awaitStatus(t, 4, "FAILING servers No server is running", "ok backup")
}

func TestStatusOfACluster(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testserver.Postgres(t)).withRedis(t)
	first, second := c.newNode(t), c.newNode(t)
	stored := cli{flags: []string{"--server", first.Base, "--token", remote(first).run(t, "token", "add", "status", "--scope", "admin")}}
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(second.Base)
	stored.awaitStatus(t, 0, "Node .*/"+address+"$", "ok redis", "unknown disk", "unknown backup")

	c.redis.Kill()
	second.kill(t)
	stored.awaitStatus(t, 3, "WARNING redis", "WARNING servers No answer from: .*/"+address)

	c.sql.Kill()
	first.ExpectStatus(t, "unknown", 503)
	remote(first).awaitStatus(t, 4, "FAILING database", "FAILING cache", "WARNING redirects .* got an error", "unknown backlog")
	stored.awaitStatus(t, 4, "FAILING database .* the server is running", "unknown cache")
	local(c.db).awaitStatus(t, 4, `FAILING database [^\x{FFFD}\n]*$`, "unknown servers")
	c.expectNoPassword(t, local(c.db).try(t, "status").stdout)
}

func TestStatusOfCertificates(t *testing.T) {
	t.Parallel()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	succeed(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	succeed(t, err)
	file, db := filepath.Join(t.TempDir(), "pair.pem"), newSQLite(t)
	validFor := func(days time.Duration) {
		model := &x509.Certificate{DNSNames: []string{"short.test"}, NotBefore: time.Now().AddDate(0, 0, -90), NotAfter: time.Now().Add(days * 24 * time.Hour)}
		made, err := x509.CreateCertificate(rand.Reader, model, model, public, private)
		succeed(t, err)
		succeed(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: made}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	}
	validFor(60)
	startNode(t, db, "--public-url", "https://short.test", "--tls-cert", file, "--tls-key", file)
	local(db).awaitStatus(t, 0, "ok certificates")
	validFor(5)
	local(db).awaitStatus(t, 3, "WARNING certificates Expiring soon.* short.test")
	local(db).run(t, "domain", "add", "added.test")
	local(db).awaitStatus(t, 3, "WARNING certificates There is no valid certificate for: added.test")
	validFor(-1)
	local(db).awaitStatus(t, 4, "FAILING certificates .* short.test")
}

func TestAnAdminReadsTheStatusAndChangesTheDefaultDomain(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t), "--trusted-proxy", "none")
	b := startDashboardBrowser(t)
	b.setUp(n)
	printed := n.Create(t, numbered(0))
	b.do(chromedp.Navigate(n.Base+"/-/settings"), press(`.tabs [href$="/status"]`))
	b.sees("#verdict", "No check finds a fault")
	b.sees("[data-check=redirects]", "Unknown")
	for range 25 {
		n.As("X-Forwarded-For", "203.0.113.9").ExpectRedirect(t, printed.Key, printed.URL)
	}
	b.do(press("#verdict a"))
	b.sees("#verdict .notice", "Add the proxy’s address to --trusted-proxy")
	b.sees("[data-check=redirects]", "OK")
	b.audit()

	remote(n).run(t, "domain", "add", "new.test")
	b.do(chromedp.Navigate(n.Base+"/-/settings/domains"), press(`[data-open="default-new.test"]`))
	b.sees("dialog[open]", "every short URL keeps working")
	b.audit()
	b.do(press("dialog[open] [name=confirm]"))
	b.sees("#toasts", "new.test is now the default domain")
	b.audit()
	b.do(chromedp.Navigate(n.Base + "/-/"))
	b.keysAt("textarea", numberedURL(1)+"\r")
	b.sees("#made", "new.test")
	n.ExpectRedirect(t, printed.Key, printed.URL)
	b.expectQuiet([]string{n.Base + "/"})
}

func TestTheDefaultDomainSurvivesARestoreFromBeforeItsChoice(t *testing.T) {
	t.Parallel()
	db, file := newSQLite(t), filepath.Join(t.TempDir(), "copy.db")
	c := local(db)
	startNode(t, db, "--public-url", "https://old.test").stop(t)
	c.run(t, "shorten", numberedURL(0), "--key", "a")
	c.run(t, "backup", file)
	c.run(t, "domain", "add", "new.test")
	same(t, "the new default", c.run(t, "domain", "default", "new.test"), "https://new.test")
	same(t, "a new link", c.run(t, "shorten", numberedURL(1), "--key", "b"), "https://new.test/b")
	contains(t, c.run(t, "domain"), "new.test (default)", "old.test (first)")
	startNode(t, db, "--public-url", "https://new.test").stop(t)

	c.run(t, "restore", file, "--force")
	startNode(t, db, "--public-url", "https://new.test").As("Host", "old.test").ExpectRedirect(t, "a", numberedURL(0))
	same(t, "the old short URL", c.run(t, "expand", "https://old.test/a"), numberedURL(0))
	same(t, "a later link", c.run(t, "shorten", numberedURL(2), "--key", "c"), "https://new.test/c")
}
