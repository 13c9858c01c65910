package certs_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/server/certs"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/testserver"
)

// cluster is nodes on one database and one clock, and Pebble behind a proxy that counts requests.
type cluster struct {
	*testing.T
	*sqlstore.Store
	// host differs between tests, because certmagic keeps the open challenges of a process by name.
	host             string
	authority        *testserver.Authority
	front            *httptest.Server
	ahead            atomic.Int64
	orders, accounts atomic.Int32
	refuseFinished   atomic.Bool // makes the store fail to take a new certificate
	// onOrder sees each new order, by its number, and returns true if it has answered in Pebble's place.
	onOrder func(n int32, w http.ResponseWriter) bool
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	c := &cluster{T: t, host: strings.ToLower(rand.Text()) + ".test", authority: testserver.Pebble(t)}
	c.Store = openStore(t)
	pebble, err := url.Parse(c.authority.Directory)
	c.must(err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: pebble.Scheme, Host: pebble.Host})
	proxy.Transport, proxy.ErrorLog = c.authority.Client.Transport, log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Request.URL.Path == "/sign-me-up" && r.StatusCode == http.StatusCreated {
			c.accounts.Add(1)
		}
		return nil
	}
	c.front = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/order-plz" {
			if n := c.orders.Add(1); c.onOrder != nil && c.onOrder(n, w) {
				return
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(c.front.Close)
	return c
}

func openStore(t *testing.T) *sqlstore.Store {
	store, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: filepath.Join(t.TempDir(), "pith.db"), Now: time.Now})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) SwapSetting(ctx context.Context, name, old, text string) (bool, error) {
	if c.refuseFinished.Load() && strings.Contains(text, `"pem"`) {
		return false, errors.New("disk full")
	}
	return c.Store.SwapSetting(ctx, name, old, text)
}

func (c *cluster) directory() string { return c.front.URL + "/dir" }

// node starts a manager whose own ports are not those that the authority calls.
func (c *cluster) node(edits ...func(*certs.Options)) *certs.Manager {
	own, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	c.must(err)
	c.Cleanup(func() { own.Close() })
	o := certs.Options{
		Store: c, TLSAddr: own.Addr().(*net.TCPAddr), HTTPAddr: own.Addr().(*net.TCPAddr),
		Hosts: func() []string { return []string{c.host} }, Optional: func() []string { return nil },
		Log: slog.New(slog.NewTextHandler(c.Output(), nil)),
		Now: func() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) },
	}
	if c.front != nil {
		o.Directory, o.Roots = c.directory(), x509.NewCertPool()
		o.Roots.AddCert(c.front.Certificate())
	}
	for _, edit := range edits {
		edit(&o)
	}
	m := certs.NewManager(o)
	c.Cleanup(m.Close)
	return m
}

// tlsOnly leaves a node one kind of challenge, so that a failed attempt is one order.
func tlsOnly(o *certs.Options) { o.HTTPAddr = nil }

// expose lets the authority reach a node at these of its two addresses.
func (c *cluster) expose(m *certs.Manager, addrs ...string) {
	for _, addr := range addrs {
		listener, err := net.Listen("tcp", addr)
		c.must(err)
		if addr == c.authority.TLSAddr {
			listener = tls.NewListener(listener, m.TLSConfig())
		}
		server := &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { m.ServeChallenge(w, r, c.host) })}
		go server.Serve(listener) //nolint:errcheck // it ends with the test
		c.Cleanup(func() { server.Close() })
	}
}

// open exposes a node that never orders on both of the authority's ports.
func (c *cluster) open() { c.expose(c.node(), c.authority.HTTPAddr, c.authority.TLSAddr) }

// round moves the clock, and runs Maintain and its orders.
func (c *cluster) round(m *certs.Manager, later time.Duration) {
	c.Helper()
	c.ahead.Add(int64(later))
	c.must(m.Maintain(c.Context()))
	m.AwaitOrders()
}

// maintain is round, and expects the number of orders that have been placed by its end.
func (c *cluster) maintain(m *certs.Manager, later time.Duration, orders int32) {
	c.Helper()
	c.round(m, later)
	if got := c.orders.Load(); got != orders {
		c.Fatalf("%d orders were placed, want %d", got, orders)
	}
}

func (c *cluster) handshake(m *certs.Manager, host string) (*tls.Conn, error) {
	near, far := net.Pipe()
	defer near.Close()
	go func() {
		defer far.Close()
		_ = tls.Server(far, m.TLSConfig()).Handshake() // the client reports a failure
	}()
	client := tls.Client(near, &tls.Config{ServerName: host, RootCAs: c.authority.Roots})
	return client, client.Handshake()
}

// served returns the serial number of what a node shows a verifying client.
func (c *cluster) served(m *certs.Manager) string {
	c.Helper()
	client, err := c.handshake(m, c.host)
	c.must(err)
	return client.ConnectionState().PeerCertificates[0].SerialNumber.String()
}
