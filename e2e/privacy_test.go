package e2e_test

import (
	"crypto/sha256"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func TestFirstTokenIsPrintedOnceAndStoredOnlyAsAHash(t *testing.T) {
	t.Parallel()
	n := (&node{db: newSQLite(t), ownToken: true}).start(t)
	token, firstStart := n.Token, len(n.log.String())
	n.Create(t, numbered(0))
	same(t, "the token is on disk", onDisk(t, n.db, token), false)
	hash := sha256.Sum256([]byte(token))
	same(t, "its hash is on disk", onDisk(t, n.db, string(hash[:])), true)

	n.restart(t)
	n.Create(t, numbered(1))
	same(t, "tokens printed later", printedToken.FindString(n.log.String()[firstStart:]), "")
	info, err := os.Stat(n.db)
	succeed(t, err)
	same(t, "what others may do with the database", info.Mode().Perm()&0o077, 0)
}

func TestProvisionedTokenIsNeitherShownNorStored(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t), "--counter-secret", "the-secret-of-the-shuffle")
	n.Create(t, pithtest.JSON{"url": numberedURL(0), "strategy": "counter"})
	n.stop(t)
	same(t, "generated token", printedToken.FindString(n.log.String()), "")
	for _, secret := range []string{pithtest.Token, "the-secret-of-the-shuffle"} {
		same(t, secret+" is on disk or in the log", onDisk(t, n.db, secret) || strings.Contains(n.log.String(), secret), false)
	}

	n.ownToken = true
	n.start(t)
	same(t, "the provisioned token, later", n.WithToken(pithtest.Token).Do(t, http.MethodGet, api.Prefix+"/links", nil).Status, http.StatusUnauthorized)
	n.Create(t, numbered(1))
}

func TestNoClientAddressReachesTheDatabaseOrTheLog(t *testing.T) {
	t.Parallel()
	const address, forwarded = "127.0.0.77", "203.0.113.77"
	probe, err := net.Listen("tcp", address+":0")
	if err != nil {
		pithtest.Unavailable(t, "this system has no loopback address %s: %v", address, err)
	}
	probe.Close()

	n := startNode(t, newSQLite(t))
	client := n.From(address)
	l := client.Create(t, numbered(0))
	client.ExpectRedirect(t, l.Key, l.URL)
	client.ExpectStatus(t, "unknown", http.StatusNotFound)
	client.Visit(t, "not a request line")
	client.WithToken("wrong").Do(t, http.MethodGet, api.Prefix+"/links", nil)
	client.WithToken("").Do(t, http.MethodGet, "/"+l.Key, nil, "User-Agent", pithtest.WindowsChrome, "X-Forwarded-For", forwarded, "Forwarded", "for="+forwarded)
	client.Close()
	n.AwaitClicks(t)
	same(t, "clicks", n.Get(t, l.Key).Clicks, 2)
	n.kill(t) // which leaves the write-ahead log, with every page that was ever written

	same(t, "the destination is on disk", onDisk(t, n.db, l.URL), true)
	for _, ip := range []string{address, forwarded} {
		same(t, ip+" is on disk", onDisk(t, n.db, ip) || onDisk(t, n.db, string(net.ParseIP(ip))), false)
		same(t, ip+" is in the log", strings.Contains(n.log.String(), ip), false)
	}
}

func TestPurgeErasesFromTheFile(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	n.Create(t, pithtest.JSON{
		"url": "https://example.com/confidential", "key": "menu", "title": "confidential", "tags": []string{"confidential"}, "external_id": "confidential",
	})
	n.Patch(t, "menu", numbered(0))
	n.restart(t)
	same(t, "on disk before", onDisk(t, n.db, "confidential"), true)
	n.Bulk(t, pithtest.JSON{"action": "purge", "filter": pithtest.JSON{"key": "menu"}})
	n.stop(t)
	same(t, "on disk after", onDisk(t, n.db, "confidential"), false)
}
