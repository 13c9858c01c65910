package certs_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/server/certs"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

const host = "short.test"

// cluster is nodes on one database and one clock, and an authority whose orders are counted.
type cluster struct {
	*testing.T
	*sqlstore.Store
	authority      *testserver.Authority
	ahead          atomic.Int64
	orders         atomic.Int32
	refuseFinished atomic.Bool // makes the store fail to take a new certificate
	onOrder        func()
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	c := &cluster{T: t, authority: testserver.Pebble(t), onOrder: func() {}}
	var err error
	c.Store, err = sqlstore.Open(t.Context(), sqlstore.Options{Address: filepath.Join(t.TempDir(), "pith.db"), Now: time.Now})
	c.must(err)
	t.Cleanup(func() { c.Close() })
	return c
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/order-plz" {
		c.orders.Add(1)
		c.onOrder()
	}
	return c.authority.Client.Transport.RoundTrip(r)
}

func (c *cluster) SwapSetting(ctx context.Context, name, old, text string) (bool, error) {
	if c.refuseFinished.Load() && strings.Contains(text, `"pem"`) {
		return false, errors.New("disk full")
	}
	return c.Store.SwapSetting(ctx, name, old, text)
}

func (c *cluster) node() *certs.Manager {
	return certs.NewManager(certs.Options{
		Directory: c.authority.Directory, Client: &http.Client{Transport: c}, Store: c, OverHTTP: true,
		Hosts: func() []string { return []string{host} }, Log: slog.New(slog.NewTextHandler(c.Output(), nil)),
		Now: func() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) },
	})
}

// expose lets the authority reach a node at one of its two addresses.
func (c *cluster) expose(m *certs.Manager, addr string) {
	listener, err := net.Listen("tcp", addr)
	c.must(err)
	if addr == c.authority.TLSAddr {
		listener = tls.NewListener(listener, m.TLSConfig())
	}
	server := &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { m.ServeChallenge(w, r, host) })}
	go server.Serve(listener) //nolint:errcheck // it ends with the test
	c.Cleanup(func() { server.Close() })
}

// maintain expects the number of orders that have been placed by its end.
func (c *cluster) maintain(m *certs.Manager, later time.Duration, orders int32) {
	c.Helper()
	c.ahead.Add(int64(later))
	c.must(m.Maintain(c.Context()))
	if got := c.orders.Load(); got != orders {
		c.Fatalf("%d orders were placed, want %d", got, orders)
	}
}

// served returns the serial number and the lifetime of what a node shows a verifying client.
func (c *cluster) served(m *certs.Manager) (string, time.Duration) {
	c.Helper()
	near, far := net.Pipe()
	defer near.Close()
	go func() {
		defer far.Close()
		_ = tls.Server(far, m.TLSConfig()).Handshake() // the client reports a failure
	}()
	client := tls.Client(near, &tls.Config{ServerName: host, RootCAs: c.authority.Roots})
	c.must(client.Handshake())
	leaf := client.ConnectionState().PeerCertificates[0]
	return leaf.SerialNumber.String(), leaf.NotAfter.Sub(leaf.NotBefore)
}

func TestNodesShareOneOrderAndOneRenewal(t *testing.T) {
	c := newCluster(t)
	nodes := []*certs.Manager{c.node(), c.node(), c.node()}
	c.expose(c.node(), c.authority.HTTPAddr) // the authority reaches a node that never orders
	agreed := func(later time.Duration, orders int32) (serial string, lifetime time.Duration) {
		c.ahead.Add(int64(later))
		pithtest.Parallel(t, len(nodes), func(i int) error { return nodes[i].Maintain(t.Context()) })
		for _, m := range nodes {
			c.maintain(m, 0, orders)
		}
		serial, lifetime = c.served(c.node())
		for _, m := range nodes {
			if got, _ := c.served(m); got != serial {
				t.Fatalf("a node serves %s, and the store has %s", got, serial)
			}
		}
		return serial, lifetime
	}
	first, lifetime := agreed(0, 1)
	agreed(lifetime/2, 1)
	if renewed, _ := agreed(lifetime/4, 2); renewed == first {
		t.Fatal("the certificate was not renewed")
	}
}

func TestFailedOrderWaitsAndThenTriesTheOtherPort(t *testing.T) {
	c := newCluster(t)
	m := c.node()
	c.expose(c.node(), c.authority.TLSAddr)
	c.maintain(m, 0, 1)
	c.maintain(m, -time.Hour, 1)
	if m.Failing() == nil {
		t.Fatal("the failure is not reported during the back-off")
	}
	c.maintain(m, time.Hour+time.Minute, 2)
	c.must(m.Failing())
	c.served(m)
}

func TestOrderOfANodeThatDiedIsTakenOver(t *testing.T) {
	c := newCluster(t)
	stuck, heir := c.node(), c.node()
	c.expose(heir, c.authority.HTTPAddr)
	c.onOrder = func() {
		c.onOrder = func() {}
		c.maintain(heir, 0, 1)
		c.maintain(heir, time.Hour, 2)
	}
	c.maintain(stuck, 0, 2)
	want, _ := c.served(heir)
	if got, _ := c.served(c.node()); got != want {
		t.Fatalf("the store has %s, want %s", got, want)
	}
}

func TestCertificateThatCannotBeStoredIsServedAndStoredLater(t *testing.T) {
	c := newCluster(t)
	m := c.node()
	c.expose(m, c.authority.HTTPAddr)
	c.refuseFinished.Store(true)
	if m.Maintain(t.Context()) == nil {
		t.Fatal("the store's failure was not reported")
	}
	want, _ := c.served(m)
	c.refuseFinished.Store(false)
	c.maintain(m, 0, 1)
	if got, _ := c.served(c.node()); got != want {
		t.Fatalf("the store has %s, want %s", got, want)
	}
}

func TestAnOptionalNameIsOrderedOnlyWhenAskedForAndNeverAheadOfItsBackOff(t *testing.T) {
	c := newCluster(t)
	m := c.node()
	m.Hosts, m.Optional = func() []string { return nil }, func() []string { return []string{host} }
	ask := func() {
		m.ServeChallenge(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), host)
	}
	c.maintain(m, 0, 0)
	ask()
	c.maintain(m, 0, 1) // and fails, as the authority reaches nobody
	c.must(m.Failing())
	c.maintain(m, 2*time.Hour, 1)
	ask()
	c.maintain(m, -3*time.Hour, 1)
	c.expose(m, c.authority.TLSAddr)
	c.maintain(m, 2*time.Hour, 2)
	c.served(m)
}
