package e2e_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
)

// withRedirectListener returns a node, and the same node as its visitors see it.
func withRedirectListener(t *testing.T, flags ...string) (n, links *node) {
	address := loopbackPort(t)
	n = startNode(t, newSQLite(t), append(flags, "--redirect-listen", address)...)
	links = &node{Client: pithtest.NewClient("http://"+address, "")}
	t.Cleanup(links.Close)
	return n, links
}

func TestRedirectListenerWithoutAPublicURLBringsAWarning(t *testing.T) {
	t.Parallel()
	const warning = "set --public-url"
	n, _ := withRedirectListener(t)
	contains(t, n.log.String(), "level=WARN", warning, "short_urls="+n.Base)

	named, _ := withRedirectListener(t, "--public-url", publicURL)
	same(t, "warned with --public-url", strings.Contains(named.log.String(), warning), false)
	same(t, "warned with one listener", strings.Contains(startNode(t, newSQLite(t)).log.String(), warning), false)
}

func TestBothListenersRefuseTheSameHeads(t *testing.T) {
	t.Parallel()
	n, links := withRedirectListener(t)
	n.Create(t, pithtest.JSON{"key": "menu", "url": numberedURL(0)})
	for _, c := range []struct {
		path, headers string
		status        int
	}{
		{"menu", strings.Repeat("a: b\r\n", 200), http.StatusFound},
		{"menu", strings.Repeat("a: b\r\n", 201), http.StatusRequestHeaderFieldsTooLarge},
		{"menu", "Cookie: " + strings.Repeat("x", 30<<10) + "\r\n", http.StatusFound},
		{"menu%", "", http.StatusBadRequest},
		{"a%zz", "", http.StatusBadRequest},
	} {
		for name, to := range map[string]*node{"main": n, "redirect": links} {
			r, err := http.ReadResponse(bufio.NewReader(to.connect(t, "GET /"+c.path+" HTTP/1.1\r\nHost: x\r\n"+c.headers+"\r\n")), nil)
			succeed(t, err)
			same(t, fmt.Sprintf("/%s with %d bytes of headers on the %s listener", c.path, len(c.headers), name), r.StatusCode, c.status)
		}
	}
}

func TestRedirectListenerOutlastsALackOfFileDescriptors(t *testing.T) {
	t.Parallel()
	const limit = 100
	prlimit := pithtest.Program(t, "prlimit", "util-linux")
	n, links := withRedirectListener(t)
	l, pid := n.Create(t, numbered(0)), fmt.Sprint(n.process.Process.Pid)
	succeed(t, exec.Command(prlimit, "--pid", pid, fmt.Sprintf("--nofile=%d:", limit)).Run())
	var flood []net.Conn
	for range limit {
		flood = append(flood, links.connect(t, ""))
	}
	pithtest.Eventually(t, "no descriptor is left", func() bool {
		open, _ := os.ReadDir("/proc/" + pid + "/fd")
		return len(open) >= limit || !n.running()
	})
	for _, conn := range flood {
		succeed(t, conn.Close())
	}
	links.ExpectRedirect(t, l.Key, l.URL)
}
