package proxy_test

import (
	"net/netip"
	"strings"
	"testing"

	"pith/internal/visitor/proxy"
)

func trust(t testing.TB, ranges ...string) *proxy.Trusted {
	t.Helper()
	trusted, err := proxy.Parse(ranges)
	if err != nil {
		t.Fatal(err)
	}
	return trusted
}

func TestRangesHoldExactlyTheirAddresses(t *testing.T) {
	for _, c := range []struct{ entry, inside, outside string }{
		{"192.0.2.7", "192.0.2.7 ::ffff:192.0.2.7", "192.0.2.8"},
		{" 192.0.2.77/24 ", "192.0.2.0 192.0.2.255", "192.0.3.0"},
		{"::ffff:192.0.2.0/120", "192.0.2.9", "192.0.3.0"},
		{"fe80::1%eth0", "fe80::1 fe80::1%eth1", "fe80::2"},
		{"2001:db8::/48", "2001:db8::1", "2001:db8:1::1"},
		{"private", "127.0.0.2 ::1 10.1.2.3 172.31.0.1 192.168.0.1 fd00::1 169.254.0.1 fe80::1%eth0 100.127.0.1", "172.32.0.1 100.128.0.1 192.0.2.1 2001:db8::1"},
		{"Cloudflare", "104.27.255.255 172.71.0.1 2a06:98c7::1", "104.28.0.0 10.0.0.1"},
		{"loopback", "127.0.0.1 127.0.0.6 ::1 ::ffff:127.0.0.1", "10.0.0.1"},
		{"none", "", "127.0.0.1"},
		{"", "", "127.0.0.1"},
	} {
		trusted := trust(t, c.entry)
		for want, addrs := range map[bool]string{true: c.inside, false: c.outside} {
			for addr := range strings.FieldsSeq(addrs) {
				if trusted.Contains(netip.MustParseAddr(addr)) != want {
					t.Errorf("%q contains %s: want %v", c.entry, addr, want)
				}
			}
		}
	}
}

func TestBadRangeNamesItselfAndTheFlag(t *testing.T) {
	for _, entry := range []string{"proxy.example", "10.0.0.0/33", "10.0.0.1:80", "10.0.0", "*", "none", "::ffff:0:0/95"} {
		_, err := proxy.Parse([]string{"private", entry})
		if err == nil || !strings.Contains(err.Error(), "--trusted-proxy") || !strings.Contains(err.Error(), entry) {
			t.Errorf("%q: error %v", entry, err)
		}
	}
}

func TestClientIsTheFirstUntrustedHopFromTheRight(t *testing.T) {
	trusted := trust(t, "private")
	for _, c := range []struct {
		name, peer, lines, want string
	}{
		{"untrusted peer", "192.0.2.1", "203.0.113.9", "192.0.2.1"},
		{"mapped peer", "::ffff:192.0.2.1", "203.0.113.9", "192.0.2.1"},
		{"no header", "fe80::1%eth0", "", "fe80::1"},
		{"forged start", "10.0.0.1", "198.51.100.1, 203.0.113.9, 10.0.0.2", "203.0.113.9"},
		{"forged line", "10.0.0.1", "198.51.100.1\n203.0.113.9,10.0.0.3\n10.0.0.2", "203.0.113.9"},
		{"all trusted", "10.0.0.1", "10.0.0.4, 10.0.0.3\n10.0.0.2", "10.0.0.4"},
		{"empty elements", "10.0.0.1", ",203.0.113.9 ,\t, \n", "203.0.113.9"},
		{"port", "10.0.0.1", "203.0.113.9:4711", "203.0.113.9"},
		{"IPv6", "::1", "2001:db8::1:80", "2001:db8::1:80"},
		{"brackets", "::1", "[2001:db8::1]", "2001:db8::1"},
		{"brackets, zone and port", "::1", "[2001:db8::1%eth0]:443, fe80::2%3", "2001:db8::1"},
		{"mapped hops", "::ffff:10.0.0.1", "::ffff:203.0.113.9, [::ffff:10.0.0.2]:80", "203.0.113.9"},
		{"garbage past a hop", "10.0.0.1", "203.0.113.9\nunknown, 10.0.0.2", "10.0.0.2"},
		{"garbage past the client", "10.0.0.1", "\xff, 203.0.113.9", "203.0.113.9"},
		{"bad port", "10.0.0.1", "203.0.113.9:http", "10.0.0.1"},
		{"open bracket", "10.0.0.1", "[2001:db8::1", "10.0.0.1"},
		{"lone bracket", "10.0.0.1", "[", "10.0.0.1"},
	} {
		got := trusted.Client(netip.MustParseAddr(c.peer), strings.Split(c.lines, "\n"))
		if got != netip.MustParseAddr(c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestACloudflareWorkerCannotChooseItsAddress(t *testing.T) {
	const worker = "2a06:98c0:3600::103"
	for _, ranges := range [][]string{{"cloudflare"}, {"172.64.0.0/13", "2a06:98c0::/29"}} {
		for peer, forwardedFor := range map[string]string{"172.71.0.1": "203.0.113.9, " + worker, worker: "203.0.113.9"} {
			if got := trust(t, ranges...).Client(netip.MustParseAddr(peer), []string{forwardedFor}); got.String() != worker {
				t.Errorf("trusting %v, a Worker behind %s is %s", ranges, peer, got)
			}
		}
	}
}

func TestNilTrustsNobody(t *testing.T) {
	var trusted *proxy.Trusted
	peer := netip.MustParseAddr("127.0.0.1")
	if got := trusted.Client(peer, []string{"203.0.113.9"}); got != peer {
		t.Errorf("got %s", got)
	}
}

func TestClientDoesNotAllocate(t *testing.T) {
	trusted, peer := trust(t, "private"), netip.MustParseAddr("10.0.0.1")
	lines := []string{"[2001:db8::1]:443, fe80::1%eth0", "10.0.0.3:80, 10.0.0.2"}
	if n := testing.AllocsPerRun(10, func() { trusted.Client(peer, lines) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkClient(b *testing.B) {
	trusted, peer := trust(b, "private", "cloudflare"), netip.MustParseAddr("10.0.0.1")
	lines := []string{"203.0.113.9, 172.71.0.1"}
	for b.Loop() {
		trusted.Client(peer, lines)
	}
}
