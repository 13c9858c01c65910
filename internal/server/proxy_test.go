package server_test

import (
	"fmt"
	"net/http"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

// startWithMenus gives two domains a menu, and sends 127.0.0.3 and 192.0.2.7 from the second one to secretURL.
func startWithMenus(t *testing.T, flags ...string) *instance {
	t.Helper()
	in := start(t, flags...)
	in.addDomainNamed(t, otherDomain)
	in.Create(t, object{"key": "menu", "url": numberedURL(0)})
	in.Create(t, object{"key": "menu", "url": numberedURL(1), "domain": otherDomain, "rules": []object{ruleTo(secretURL, when("ip", "192.0.2.7", "127.0.0.3"))}})
	return in
}

func TestALoopbackProxyIsBelievedUnlessTurnedOff(t *testing.T) {
	alsoOnRedirectListener(t, TestALoopbackProxyIsBelievedUnlessTurnedOff)
	t.Parallel()
	in := startWithMenus(t)
	proxied := in.As("X-Forwarded-Host", "www."+otherDomain+":443, inner.example")
	proxied.ExpectRedirect(t, "menu", numberedURL(1))
	proxied.As("X-Forwarded-For", "192.0.2.7").ExpectRedirect(t, "menu", secretURL)
	proxied.As("X-Real-IP", "192.0.2.7").ExpectRedirect(t, "menu", secretURL)
	proxied.As("X-Real-IP", "192.0.2.7", "X-Forwarded-For", "192.0.2.8").ExpectRedirect(t, "menu", numberedURL(1))
	proxied.As("X-Real-IP", "unknown").ExpectRedirect(t, "menu", numberedURL(1))

	exposed := in.another(t, "--trusted-proxy", "none")
	exposed.As("X-Forwarded-Host", otherDomain).ExpectRedirect(t, "menu", numberedURL(0))
	for _, header := range []string{"X-Forwarded-For", "X-Real-IP"} {
		exposed.As("Host", otherDomain, header, "192.0.2.7").ExpectRedirect(t, "menu", numberedURL(1))
	}
}

func TestPeopleBehindALoopbackProxyHaveTheirOwnLimits(t *testing.T) {
	t.Parallel()
	in := start(t, "--allow-anonymous", "--anonymous-limit", "1/h", "--sign-in-limit", "1/h")
	for i, header := range []string{"X-Forwarded-For", "X-Real-IP"} {
		first, second := fmt.Sprint("192.0.2.", i), fmt.Sprint("198.51.100.", i)
		var creations, signIns []int
		for _, address := range []string{first, first, second} {
			creations = append(creations, in.WithToken("").Do(t, http.MethodPost, linksPath, numbered(i), header, address).Status)
			signIns = append(signIns, newPerson(in.Client).do(t, http.MethodPost, "/-/sign-in", "name=ann&password=wrong", header, address).Status)
		}
		same(t, "creations by "+header, creations, []int{http.StatusCreated, http.StatusTooManyRequests, http.StatusCreated})
		same(t, "locked out by "+header, []bool{signIns[0] == 429, signIns[1] == 429, signIns[2] == 429}, []bool{false, true, false})
	}
}

// A proxy_pass by itself sends the upstream's address as the Host, adds no header, and passes on the visitor's own.
func TestBehindNginxWithoutItsHostHeader(t *testing.T) {
	t.Parallel()
	in, port := startWithMenus(t), testserver.FreePort(t)
	testserver.Nginx(t, fmt.Sprintf(`server {
		listen 127.0.0.1:%d;
		location /plain/ { proxy_pass %[2]s/; }
		location /told/ {
			proxy_pass %[2]s/;
			proxy_set_header X-Forwarded-Host $host;
			proxy_set_header X-Real-IP $remote_addr;
		}
	}`, port, in.Base), port)
	nginx := pithtest.NewClient(fmt.Sprint("http://127.0.0.1:", port), "")
	defer nginx.Close()
	chosen := nginx.From("127.0.0.3")
	defer chosen.Close()

	chosen.As("Host", otherDomain).ExpectRedirect(t, "told/menu", secretURL)
	nginx.As("Host", otherDomain, "X-Real-IP", "192.0.2.7", "X-Forwarded-Host", "unknown.example").ExpectRedirect(t, "told/menu", numberedURL(1))
	chosen.As("Host", otherDomain).ExpectRedirect(t, "plain/menu", numberedURL(0))
}
