package servertest

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"pith/internal/base/outbound/outboundtest"
)

var (
	// network is all that any server here can reach.
	network = &outboundtest.Network{}
	sites   atomic.Int32
)

// NewSite returns the URL of a server on loopback, which to Pith seems to be at an address that
// starts with the given two numbers.
func NewSite(t testing.TB, prefix string, handler http.HandlerFunc) string {
	n := sites.Add(1)
	host := fmt.Sprintf("site%d.test", n)
	network.Serve(t, host, fmt.Sprintf("%s.%d.%d", prefix, n/256, n%256), handler)
	return "http://" + host
}

// NewNamedSite is NewSite for a URL that is stored in a fixture, where a numbered name would lead to another test's site.
func NewNamedSite(t testing.TB, host string, handler http.HandlerFunc) string {
	n := sites.Add(1)
	network.Serve(t, host, fmt.Sprintf("%s.%d.%d", PublicNetwork, n/256, n%256), handler)
	return "http://" + host
}

// Prefixes for NewSite.
const (
	PublicNetwork  = "11.0"
	PrivateNetwork = "10.0"
)
