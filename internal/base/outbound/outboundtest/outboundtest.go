// Package outboundtest is a network that exists only in a test. It asks no DNS server, and connects
// to nothing but the test's own servers.
package outboundtest

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"testing"
)

// Network is an outbound.Network. The zero value has no hosts.
type Network struct {
	mu      sync.Mutex
	names   map[string][]netip.Addr
	servers map[netip.Addr]string
	dialled []netip.Addr
}

// Name makes a host name resolve to addresses.
func (n *Network) Name(host string, addresses ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.names == nil {
		n.names, n.servers = map[string][]netip.Addr{}, map[netip.Addr]string{}
	}
	n.names[host] = nil
	for _, a := range addresses {
		n.names[host] = append(n.names[host], netip.MustParseAddr(a))
	}
}

// Serve starts a server on loopback that seems to have a name and an address, on every port.
func (n *Network) Serve(t testing.TB, host, address string, handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	n.Name(host, address)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.servers[netip.MustParseAddr(address)] = server.Listener.Addr().String()
}

// Dialled returns the addresses that Dial has been asked for.
func (n *Network) Dialled() []netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.dialled)
}

// Resolve knows the names that the test has given.
func (n *Network) Resolve(_ context.Context, host string) ([]netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.names[host], nil
}

// Dial connects to the server that stands for an address.
func (n *Network) Dial(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	n.mu.Lock()
	n.dialled = append(n.dialled, to.Addr())
	server := n.servers[to.Addr()]
	n.mu.Unlock()
	if server == "" {
		return nil, &net.OpError{Op: "dial", Err: errors.New("the test has no server there")}
	}
	return new(net.Dialer).DialContext(ctx, "tcp", server)
}
