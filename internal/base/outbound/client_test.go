package outbound_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"pith/internal/base/outbound"
	"pith/internal/base/outbound/outboundtest"
)

// These are only names for loopback servers: the network is the test's own.
const public, otherPublic = "11.0.0.1", "11.0.0.2"

func newClient(t *testing.T, allowed ...string) (*outbound.Client, *outboundtest.Network) {
	ranges, err := outbound.ParseRanges(allowed)
	if err != nil {
		t.Fatal(err)
	}
	network := &outboundtest.Network{}
	c := outbound.New(outbound.Options{Allowed: ranges, Network: network, UserAgent: "test"})
	t.Cleanup(c.Close)
	return c, network
}

func get(ctx context.Context, c *outbound.Client, address string) (string, error) {
	page, err := c.Get(ctx, address, "*/*")
	if err != nil {
		return "", err
	}
	defer page.Body.Close()
	body, err := io.ReadAll(page.Body)
	return string(body), err
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[outbound.RefusedError](err)
	return refused
}

func hello(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hello", r.Referer()) }

func TestSpecialAddressesAreNeverDialled(t *testing.T) {
	c, network := newClient(t)
	network.Serve(t, "hop.test", public, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	})
	for address := range strings.FieldsSeq(`0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.255.0.3 169.254.7.7
		172.16.0.1 172.31.255.255 192.0.0.8 192.0.2.1 192.88.99.1 192.168.1.1 198.19.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1
		255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b::127.0.0.1
		64:ff9b:1::1 100::1 2001::1 2001:db8::1 2001:db8::1%eth0 2002:a00:1::1 3fff::1 5f00::1 fc00::1 fd12::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1`) {
		network.Name("inside.test", address)
		literal := (&url.URL{Scheme: "http", Host: netip.AddrPortFrom(netip.MustParseAddr(address), 80).String()}).String()
		for _, target := range []string{literal, "http://inside.test/", "https://inside.test/"} {
			_, direct := get(t.Context(), c, target)
			_, redirected := get(t.Context(), c, "http://hop.test/?to="+url.QueryEscape(target))
			_, _, posted := c.Post(t.Context(), target, nil, nil)
			if !isRefusal(direct) || !isRefusal(redirected) || !isRefusal(posted) {
				t.Errorf("%s at %s: got %v, %v and %v", target, address, direct, redirected, posted)
			}
		}
		if !isRefusal(c.Check(literal)) {
			t.Errorf("Check lets %s pass", literal)
		}
	}
	for _, a := range network.Dialled() {
		if a.String() != public {
			t.Errorf("dialled %s", a)
		}
	}
}

func TestPublicAndAllowedAddressesAreReached(t *testing.T) {
	for address := range strings.FieldsSeq("9.255.255.255 100.128.0.1 172.32.0.1 2a00::1 64:ff9b::11.0.0.1 10.1.2.3 192.168.0.7 fd00::1 172.16.0.9") {
		c, network := newClient(t, "10.1.0.0/16", " 192.168.0.7", "fd00::/8", "::ffff:172.16.0.0/120")
		network.Serve(t, "site.test", address, hello)
		if body, err := get(t.Context(), c, "http://site.test/"); body != "hello" {
			t.Errorf("%s: %q, %v", address, body, err)
		}
		if !isRefusal(c.Check("http://10.2.0.1/")) || !isRefusal(c.Check("http://192.168.0.8/")) {
			t.Error("a neighbour of an allowed range passes")
		}
	}
	if _, err := outbound.ParseRanges([]string{"intranet"}); err == nil {
		t.Error("a name was taken for a range")
	}
}

func TestAMappedRangeCannotReachBeyondIPv4(t *testing.T) {
	for _, text := range []string{"::ffff:10.0.0.0/8", "::ffff:10.0.0.0/95"} {
		if ranges, err := outbound.ParseRanges([]string{text}); err == nil {
			t.Errorf("%s was read as %v", text, ranges)
		}
	}
}

func TestEachConnectionIsCheckedAfresh(t *testing.T) {
	c, network := newClient(t)
	network.Serve(t, "site.test", public, hello)
	network.Name("site.test", "10.0.0.1", otherPublic, "::1", public)
	if body, err := get(t.Context(), c, "http://site.test/"); body != "hello" {
		t.Fatalf("%q, %v", body, err)
	}
	network.Name("site.test", "10.0.0.1")
	if _, err := get(t.Context(), c, "http://site.test:81/"); !isRefusal(err) {
		t.Errorf("after the name had moved: %v", err)
	}
	if got := fmt.Sprint(network.Dialled()); got != "["+otherPublic+" "+public+"]" {
		t.Errorf("dialled %s", got)
	}
}

func TestProxyVariablesAreIgnored(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://proxy.test:3128")
	c, network := newClient(t)
	network.Serve(t, "proxy.test", otherPublic, hello)
	network.Name("inside.test", "10.0.0.1")
	if _, err := get(t.Context(), c, "http://inside.test/"); !isRefusal(err) || len(network.Dialled()) > 0 {
		t.Errorf("got %v, and dialled %v", err, network.Dialled())
	}
}

func TestRedirectsAreBoundedAndErrorsRepeatNoURL(t *testing.T) {
	c, network := newClient(t)
	network.Serve(t, "site.test", public, func(w http.ResponseWriter, r *http.Request) {
		to := map[string]string{"/loop": "/loop?secret", "/file": "file:///secret", "/once": "/", "/broken": "http://[secret"}[r.URL.Path]
		if w.Header().Set("Location", to); to != "" {
			w.WriteHeader(http.StatusTemporaryRedirect)
		}
		hello(w, r)
	})
	if body, err := get(t.Context(), c, "http://site.test/once?secret"); body != "hello" {
		t.Errorf("one redirect: %q, %v", body, err)
	}
	if status, _, err := c.Post(t.Context(), "http://site.test/once", nil, nil); status != http.StatusTemporaryRedirect {
		t.Errorf("a POST was redirected: %d, %v", status, err)
	}
	for _, target := range []string{
		"http://site.test/loop", "http://site.test/file", "http://site.test/broken", "https://site.test/secret",
		"http://unknown.test/secret", "http://" + otherPublic + "/secret", "http://site.test/secret%",
	} {
		if _, err := get(t.Context(), c, target); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", target, err)
		}
	}
}
