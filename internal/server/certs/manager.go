package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/acme"
)

// ChallengePath is where an authority asks for proof over plain HTTP.
const ChallengePath = "/.well-known/acme-challenge/"

const lookupTimeout = 5 * time.Second

// Options configure a Manager.
type Options struct {
	Directory string
	Email     string
	Client    *http.Client
	Store     Store
	// Hosts lists the names that always get a certificate. The first also serves clients that name none.
	Hosts func() []string
	// Optional lists further names, which may have no DNS record. One of them gets a certificate once
	// a client has asked for it. No other name does. It may be nil.
	Optional func() []string
	// OverHTTP is set if port 80 leads to ServeChallenge.
	OverHTTP bool
	Now      func() time.Time
	Log      *slog.Logger
}

// Manager keeps a certificate for each host. Only Maintain talks to the authority, so no visitor
// can cause an order for an unlisted name, or ahead of a back-off.
type Manager struct {
	Options

	mu   sync.RWMutex
	held map[string]*certificate
	// asked has the optional names that clients have asked for since their last failed order.
	asked map[string]bool
	// lookup lets visitors cause one query at a time.
	lookup chan struct{}
	// nextLook, which belongs to Maintain, is when each host's record is to be read again.
	nextLook map[string]time.Time
	// failed, which does too, has the hosts whose last order failed, on any node.
	failed map[string]bool
}

// NewManager returns a manager that holds no certificate yet.
func NewManager(o Options) *Manager {
	if o.Optional == nil {
		o.Optional = func() []string { return nil }
	}
	return &Manager{
		Options: o, held: map[string]*certificate{}, asked: map[string]bool{}, lookup: make(chan struct{}, 1),
		nextLook: map[string]time.Time{}, failed: map[string]bool{},
	}
}

// TLSConfig serves the certificates, and answers TLS-ALPN-01 challenges.
func (m *Manager) TLSConfig() *tls.Config { return tlsConfig(m.choose, acme.ALPNProto) }

func (m *Manager) choose(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	host := strings.ToLower(hello.ServerName)
	if host == "" {
		host = m.Hosts()[0]
	}
	challenge := slices.Equal(hello.SupportedProtos, []string{acme.ALPNProto})
	if c := m.holding(host); c != nil && !challenge {
		return &c.Certificate, nil
	}
	r, err := m.lookUp(hello.Context(), host)
	if err != nil {
		return nil, err
	}
	var c *certificate
	if challenge && r.Order != nil {
		c, err = parseCertificate(r.Order.ALPNPEM)
	} else if !challenge {
		c, err = m.adopt(r)
	}
	if err != nil {
		return nil, err
	}
	if c == nil {
		return nil, fmt.Errorf("there is no certificate for %s yet", host)
	}
	return &c.Certificate, nil
}

// ServeChallenge answers an HTTP-01 challenge for a host.
func (m *Manager) ServeChallenge(w http.ResponseWriter, req *http.Request, host string) {
	r, err := m.lookUp(req.Context(), host)
	if err != nil || r.Order == nil || r.Order.HTTPPath != req.URL.Path {
		http.NotFound(w, req)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, r.Order.HTTPAnswer) // the authority reports an answer that was cut off
}

// lookUp reads a record for a visitor.
func (m *Manager) lookUp(ctx context.Context, host string) (*record, error) {
	if !slices.Contains(m.Hosts(), host) {
		if !slices.Contains(m.Optional(), host) {
			return nil, fmt.Errorf("%q is not a domain of this instance", host)
		}
		m.mu.Lock()
		m.asked[host] = true
		m.mu.Unlock()
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	select {
	case m.lookup <- struct{}{}:
		defer func() { <-m.lookup }()
		return m.read(ctx, host)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (m *Manager) holding(host string) *certificate {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.held[host]
}

// adopt starts to serve a record's certificate, unless the one in use is newer. It returns the
// one in use, which may be nil.
func (m *Manager) adopt(r *record) (*certificate, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	held := m.held[r.host]
	if r.PEM == "" || held != nil && held.pem == r.PEM {
		return held, nil
	}
	c, err := parseCertificate(r.PEM)
	if err != nil || held != nil && c.Leaf.NotBefore.Before(held.Leaf.NotBefore) {
		return held, err
	}
	m.held[r.host] = c
	return c, nil
}
