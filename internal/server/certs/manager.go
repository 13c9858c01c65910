package certs

import (
	"context"
	"crypto/x509"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/caddyserver/certmagic"
	"github.com/mholt/acmez/v3/acme"
	"go.uber.org/zap"
)

// Options configure a Manager.
type Options struct {
	Directory string
	Email     string
	// Roots verify the authority's own certificate. Nil stands for the system's roots.
	Roots *x509.CertPool
	Store Store
	// Hosts lists the names that always get a certificate. The first also serves clients that name none.
	Hosts func() []string
	// Optional lists further names, which may have no DNS record. Each gets a certificate once a
	// client has asked for it. Names on neither list never get one.
	Optional func() []string
	// TLSAddr is where TLSConfig is served, and HTTPAddr, which may be nil, where ServeChallenge is.
	TLSAddr, HTTPAddr *net.TCPAddr
	Now               func() time.Time
	Log               *slog.Logger
}

// Manager keeps a certificate for each host. certmagic speaks ACME, answers challenges and says when
// a certificate is due. The Manager decides when to order, so that all nodes share one back-off and
// no visitor can cause an order ahead of it.
type Manager struct {
	Options
	started time.Time
	storage *storage
	cache   *certmagic.Cache
	config  *certmagic.Config
	issuer  *certmagic.ACMEIssuer

	// lookup lets visitors cause one query at a time.
	lookup chan struct{}
	// slots bounds the orders that are under way.
	slots  chan struct{}
	orders sync.WaitGroup

	mu    sync.Mutex
	hosts map[string]*hostState
}

// NewManager returns a manager that holds no certificate yet. Close must follow.
func NewManager(o Options) *Manager {
	m := &Manager{
		Options: o, started: o.Now(), storage: newStorage(o), hosts: map[string]*hostState{},
		lookup: make(chan struct{}, 1), slots: make(chan struct{}, ordersAtOnce),
	}
	log := zap.New(libraryLog{o.Log})
	// The cache's goroutine keeps the authority's renewal information (RFC 9773) up to date.
	m.cache = certmagic.NewCache(certmagic.CacheOptions{
		GetConfigForCert: func(certmagic.Certificate) (*certmagic.Config, error) { return m.config, nil }, Logger: log,
	})
	m.config = certmagic.New(m.cache, certmagic.Config{
		Storage: m.storage, Logger: log, OnEvent: m.onEvent,
		DisableStorageCheck: true, // its probe is binary, and settings are text
		OCSP:                certmagic.OCSPConfig{DisableStapling: true},
	})

	// certmagic opens a listener for each challenge unless the address is in use, so it is given ours.
	issuer := certmagic.ACMEIssuer{
		CA: o.Directory, Email: o.Email, Agreed: true, TrustedRoots: o.Roots, NewAccountFunc: m.useSharedKey, Logger: log,
		AltTLSALPNPort: o.TLSAddr.Port, DisableHTTPChallenge: o.HTTPAddr == nil,
	}
	if o.HTTPAddr != nil {
		issuer.AltHTTPPort = o.HTTPAddr.Port
	}
	if o.HTTPAddr == nil || o.HTTPAddr.IP.Equal(o.TLSAddr.IP) {
		issuer.ListenHost = o.TLSAddr.IP.String()
	}
	m.issuer = certmagic.NewACMEIssuer(m.config, issuer)
	m.issuer.TestCA = "" // by default a retry goes to Let's Encrypt's staging authority
	m.config.Issuers = []certmagic.Issuer{m.issuer}
	return m
}

// Close waits for the orders under way, so the context of Maintain must have ended.
func (m *Manager) Close() {
	m.orders.Wait()
	stopped := make(chan struct{})
	go func() {
		m.cache.Stop()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(storeTimeout): // Stop cannot interrupt a request for renewal information
	}
}

// useSharedKey makes every registration use one key, which the authority answers with the existing
// account. certmagic alone would make a new account for each e-mail address.
func (m *Manager) useSharedKey(ctx context.Context, _ *certmagic.ACMEIssuer, account acme.Account) (acme.Account, error) {
	proposal, err := certmagic.PEMEncodePrivateKey(account.PrivateKey)
	if err != nil {
		return account, err
	}
	key, err := m.Store.SettingOr(ctx, m.storage.settingName("account"), string(proposal))
	if err != nil {
		return account, err
	}
	account.PrivateKey, err = certmagic.PEMDecodePrivateKey([]byte(key))
	return account, err
}
