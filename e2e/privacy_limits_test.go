package e2e_test

import (
	"encoding/hex"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

// Rate limits count by address, and warnings about proxies concern one, so both could easily record it.
func TestRateLimitsAndWarningsRecordNoAddress(t *testing.T) {
	t.Parallel()
	const address, rate = "127.83.61.47", "1000/24h"
	probe, err := net.Listen("tcp", address+":0")
	if err != nil {
		pithtest.Unavailable(t, "this system has no loopback address %s: %v", address, err)
	}
	probe.Close()

	redis := testserver.Redis(t)
	n := startNode(t, newSQLite(t), "--redis", redis.URL, "--trusted-proxy", "none", "--log-level", "debug", "--allow-anonymous",
		"--anonymous-limit", rate, "--sign-in-limit", rate, "--unknown-key-limit", rate)
	l := n.Create(t, numbered(0))
	stranger := n.From(address).WithToken("")
	defer stranger.Close()

	var inRedis string
	for limit, request := range map[string]func(){
		"unknown-keys": func() { stranger.ExpectStatus(t, "unknown-"+address, http.StatusNotFound) },
		"anonymous":    func() { stranger.Do(t, http.MethodPost, api.Prefix+"/links", numbered(1)) },
		"token-from":   func() { stranger.Do(t, http.MethodGet, "/rest/v3/short-urls", nil, "X-Api-Key", "wrong") },
		"sign-in-from": func() {
			form := url.Values{"name": {"ann"}, "password": {"a wrong password"}}
			stranger.Do(t, http.MethodPost, "/-/sign-in", form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
		},
	} {
		// The request is repeated because a node counts by itself when Redis is slow to answer.
		pithtest.Eventually(t, "Redis counts "+limit, func() bool {
			request()
			inRedis += redis.Do(t, "KEYS", "*")
			return strings.Contains(inRedis, ":"+limit+":")
		})
	}
	stranger.As("X-Forwarded-For", address, "User-Agent", pithtest.WindowsChrome+" "+address, "Referer", "http://"+address+"/").ExpectRedirect(t, l.Key, l.URL)
	n.AwaitClicks(t)
	n.kill(t) // which leaves the write-ahead log, with every page that was ever written

	contains(t, n.log.String(), "--trusted-proxy")
	same(t, "the user agent is on disk", onDisk(t, n.db, pithtest.WindowsChrome), true)
	packed := net.ParseIP(address).To4()
	reversed := slices.Clone(packed)
	slices.Reverse(reversed)
	for name, form := range map[string]string{"text": address, "hex": hex.EncodeToString(packed), "bytes": string(packed), "reversed bytes": string(reversed)} {
		same(t, "the address is in Redis as "+name, strings.Contains(inRedis, form), false)
		same(t, "the address is in the log as "+name, strings.Contains(n.log.String(), form), false)
		same(t, "the address is on disk as "+name, onDisk(t, n.db, form), false)
	}
}
