package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

// example reads a file of deploy/. Changes are old and new texts in turn, and each old one must be there.
func example(t testing.TB, name string, changes ...string) string {
	t.Helper()
	content, err := os.ReadFile("../deploy/" + name)
	succeed(t, err)
	for i := 0; i < len(changes); i += 2 {
		contains(t, string(content), changes[i])
	}
	return strings.NewReplacer(changes...).Replace(string(content))
}

// behind starts Pith with the command in an example's comment.
func behind(t testing.TB, name, front string) (n *node, backend string) {
	command := regexp.MustCompile(`pith serve (.*)`).FindStringSubmatch(example(t, name, "example.com", front))
	// The test's visitors are on other loopback addresses, and must not count as proxies.
	n = startNode(t, newSQLite(t), append(strings.Fields(command[1]), "--unknown-key-limit", "2/h", "--trusted-proxy", "127.0.0.1")...)
	return n, strings.TrimSuffix(strings.TrimPrefix(n.Base, "http://"), "/go")
}

func TestBehindNginxWithTheExample(t *testing.T) {
	t.Parallel()
	pair, port := testserver.NewKeyPair(t), testserver.FreePort(t)
	front := fmt.Sprint("127.0.0.1:", port)
	n, backend := behind(t, "nginx.conf", front)
	testserver.Nginx(t, example(t, "nginx.conf", "127.0.0.1:8080", backend, "listen 443", "listen "+front,
		"/etc/ssl/example.com/fullchain.pem", pair.CertFile, "/etc/ssl/example.com/key.pem", pair.KeyFile), port)
	throughProxy(t, n, pair, "https://"+front+"/go")
}

func TestBehindCaddyWithTheExample(t *testing.T) {
	t.Parallel()
	pair, port := testserver.NewKeyPair(t), testserver.FreePort(t)
	front := fmt.Sprint("127.0.0.1:", port)
	n, backend := behind(t, "Caddyfile", front)
	testserver.Caddy(t, example(t, "Caddyfile", "127.0.0.1:8080", backend,
		"example.com {", fmt.Sprintf("https://%s {\nbind 127.0.0.1\ntls %s %s", front, pair.CertFile, pair.KeyFile)), port)
	throughProxy(t, n, pair, "https://"+front+"/go")
}

func throughProxy(t *testing.T, n *node, pair testserver.KeyPair, base string) {
	from := func(ip string) *http.Client {
		client := testserver.TrustingClient(t, pair.Roots, "")
		client.Transport.(*http.Transport).DialContext = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(ip)}}).DialContext
		return client
	}
	client := from("127.0.0.2")
	firstSteps(t, n, client, base)

	call := func(method, path, body string) string {
		r, text := fetch(t, client, method, base+path, body, "Authorization", "Bearer "+n.Token, "Content-Type", "application/json")
		same(t, fmt.Sprintf("%s %s succeeds, with %.200s", method, path, text), r.StatusCode/100, 2)
		return text
	}
	// Over nginx's default limit of 1 MiB.
	docs := decode[api.Link](t, call("POST", "/api/v1/links", `{"key":"菜单/docs","url":"https://example.com/d","forward_path":true,"forward_query":true}`+strings.Repeat(" ", 2<<20)))
	contains(t, docs.ShortURL, base+"/")
	same(t, "a key with a slash, in the API", decode[api.Link](t, call("GET", pithtest.LinkPath(docs.Key), "")).ID, docs.ID)
	same(t, "a forwarded path", leadsTo(t, client, "GET", docs.ShortURL+"/a%2Fb//c?q=%26+x"), "HTTP/2.0 302 https://example.com/d/a%2Fb//c?q=%26+x")
	long := n.Create(t, pithtest.JSON{"url": numberedURL(1) + strings.Repeat("x", 32000)})
	same(t, "a long destination", leadsTo(t, client, "GET", long.ShortURL) == "HTTP/2.0 302 "+long.URL, true)
	same(t, "the bookmarklet with it", leadsTo(t, client, "GET", base+"/-/?url="+url.QueryEscape(long.URL)), "HTTP/2.0 200 ")

	call("POST", "/api/v1/domains", `{"name":"other.example"}`)
	r, _ := fetch(t, client, "GET", long.ShortURL, "", "X-Forwarded-Host", "other.example")
	same(t, "a visitor's own X-Forwarded-Host is dropped", r.StatusCode, http.StatusFound)

	// Each address has its own allowance of unknown keys, whichever address it claims to have.
	status := func(ip, claimed string) int {
		r, _ := fetch(t, from(ip), "GET", base+"/unknown", "", "X-Forwarded-For", claimed)
		return r.StatusCode
	}
	same(t, "answers to two visitors", []int{
		status("127.0.0.3", "192.0.2.1"), status("127.0.0.3", "192.0.2.2"), status("127.0.0.3", "192.0.2.3"), status("127.0.0.4", "127.0.0.3"),
	}, []int{404, 404, 429, 404})
}

func TestAProxyThatTellsNothingGetsOneWarning(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t), "--public-url", "https://sho.example")
	l := n.Create(t, numbered(0))
	for range 2 {
		n.ExpectRedirect(t, l.Key, l.URL)
	}
	n.stop(t)
	same(t, "warnings", strings.Count(n.log.String(), "proxy_pass"), 1)
}

func TestCloudflareExampleStarts(t *testing.T) {
	t.Parallel()
	pair := testserver.NewKeyPair(t)
	config := example(t, "cloudflare.toml", "/etc/pith/origin.pem", pair.CertFile, "/etc/pith/origin.key", pair.KeyFile)
	n := startNode(t, newSQLite(t), "--config", fileWith(t, "pith.toml", config))
	same(t, "it answers over HTTPS", answers(testserver.TrustingClient(t, pair.Roots, ""), strings.Replace(n.Base, "http:", "https:", 1)), true)
}
