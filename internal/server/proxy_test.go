package server_test

import (
	"fmt"
	"net/http"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/testkit/testserver"
)

// startWithMenus gives two domains a menu, and sends 127.0.0.3 and 192.0.2.7 from the second one to SecretURL.
func startWithMenus(t *testing.T, flags ...string) *Instance {
	t.Helper()
	in := Start(t, flags...)
	in.AddDomainNamed(t, OtherDomain)
	in.Create(t, Object{"key": "menu", "url": NumberedURL(0)})
	in.Create(t, Object{"key": "menu", "url": NumberedURL(1), "domain": OtherDomain, "rules": []Object{RuleTo(SecretURL, When("ip", "192.0.2.7", "127.0.0.3"))}})
	return in
}

func TestALoopbackProxyIsBelievedUnlessTurnedOff(t *testing.T) {
	AlsoOnRedirectListener(t, TestALoopbackProxyIsBelievedUnlessTurnedOff)
	t.Parallel()
	in := startWithMenus(t)
	proxied := in.As("X-Forwarded-Host", "www."+OtherDomain+":443, inner.example")
	proxied.ExpectRedirect(t, "menu", NumberedURL(1))
	proxied.As("X-Forwarded-For", "192.0.2.7").ExpectRedirect(t, "menu", SecretURL)
	proxied.As("X-Real-IP", "192.0.2.7").ExpectRedirect(t, "menu", SecretURL)
	proxied.As("X-Real-IP", "192.0.2.7", "X-Forwarded-For", "192.0.2.8").ExpectRedirect(t, "menu", NumberedURL(1))
	proxied.As("X-Real-IP", "unknown").ExpectRedirect(t, "menu", NumberedURL(1))

	exposed := in.Another(t, "--trusted-proxy", "none")
	exposed.As("X-Forwarded-Host", OtherDomain).ExpectRedirect(t, "menu", NumberedURL(0))
	for _, header := range []string{"X-Forwarded-For", "X-Real-IP"} {
		exposed.As("Host", OtherDomain, header, "192.0.2.7").ExpectRedirect(t, "menu", NumberedURL(1))
	}
}

func TestPeopleBehindALoopbackProxyHaveTheirOwnLimits(t *testing.T) {
	t.Parallel()
	in := Start(t, "--allow-anonymous", "--anonymous-limit", "1/h", "--sign-in-limit", "1/h")
	for i, header := range []string{"X-Forwarded-For", "X-Real-IP"} {
		first, second := fmt.Sprint("192.0.2.", i), fmt.Sprint("198.51.100.", i)
		var creations, signIns []int
		for _, address := range []string{first, first, second} {
			creations = append(creations, in.WithToken("").Do(t, http.MethodPost, LinksPath, Numbered(i), header, address).Status)
			signIns = append(signIns, NewPerson(in.Client).Do(t, http.MethodPost, "/-/sign-in", "name=ann&password=wrong", header, address).Status)
		}
		Same(t, "creations by "+header, creations, []int{http.StatusCreated, http.StatusTooManyRequests, http.StatusCreated})
		Same(t, "locked out by "+header, []bool{signIns[0] == 429, signIns[1] == 429, signIns[2] == 429}, []bool{false, true, false})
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

	chosen.As("Host", OtherDomain).ExpectRedirect(t, "told/menu", SecretURL)
	nginx.As("Host", OtherDomain, "X-Real-IP", "192.0.2.7", "X-Forwarded-Host", "unknown.example").ExpectRedirect(t, "told/menu", NumberedURL(1))
	chosen.As("Host", OtherDomain).ExpectRedirect(t, "plain/menu", NumberedURL(0))
}
