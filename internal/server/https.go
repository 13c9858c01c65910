package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/mail"
	"net/url"
	"os"
	"slices"
	"strings"

	"pith/internal/base/weburl"
	"pith/internal/server/certs"
)

// HTTPSOptions make --listen speak HTTPS.
type HTTPSOptions struct {
	ACME          bool   `name:"acme" env:"PITH_ACME" group:"HTTPS" help:"Serve HTTPS with automatic certificates for --public-url, the added domains and their www. twins. This accepts the authority's terms."`
	ACMEEmail     string `name:"acme-email" env:"PITH_ACME_EMAIL" group:"HTTPS" placeholder:"ADDRESS" help:"A contact for the authority, given when the account is made."`
	ACMEDirectory string `name:"acme-directory" env:"PITH_ACME_DIRECTORY" group:"HTTPS" default:"https://acme-v02.api.letsencrypt.org/directory" placeholder:"URL" help:"The authority; Let's Encrypt unless set."`
	ACMERoot      string `name:"acme-root" env:"PITH_ACME_ROOT" group:"HTTPS" placeholder:"FILE" help:"PEM certificates to trust when calling a private authority."`
	TLSCert       string `name:"tls-cert" env:"PITH_TLS_CERT" group:"HTTPS" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain; reloaded when it changes."`
	TLSKey        string `name:"tls-key" env:"PITH_TLS_KEY" group:"HTTPS" placeholder:"FILE" help:"Its private key."`
	HTTPListen    string `name:"http-listen" env:"PITH_HTTP_LISTEN" group:"HTTPS" placeholder:"ADDRESS" help:"Address for plain HTTP, such as :80, which redirects to HTTPS and answers the authority."`
}

func (o HTTPSOptions) encrypted() bool { return o.ACME || o.TLSCert != "" }

func (o HTTPSOptions) scheme() string {
	if o.encrypted() {
		return "https://"
	}
	return "http://"
}

func (o HTTPSOptions) check(publicURL string) error {
	base, unreadable := weburl.ParseBase(publicURL)
	switch host := base.Host(); {
	case (o.TLSCert == "") != (o.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case o.ACME && o.TLSCert != "":
		return errors.New("choose --acme or --tls-cert, not both")
	case !o.encrypted() && o.HTTPListen != "":
		return errors.New("--http-listen redirects to HTTPS, so it needs --acme or --tls-cert; plain HTTP is served at --listen")
	case o.encrypted() && unreadable == nil && !strings.HasPrefix(base.String(), "https://"):
		return errors.New("--public-url must start with https:// when Pith serves HTTPS")
	case !o.ACME:
		return nil
	case !isDomainName(host):
		return errors.New("--acme needs --public-url with a domain name, such as https://sho.rt")
	case !strings.HasPrefix(o.ACMEDirectory, "https://"):
		return errors.New("--acme-directory must start with https://")
	}
	if contact, err := mail.ParseAddress(o.ACMEEmail); o.ACMEEmail != "" && (err != nil || contact.Address != o.ACMEEmail) {
		return errors.New("--acme-email must be an address, such as ops@example.com")
	}
	return nil
}

func isDomainName(host string) bool { return strings.Contains(host, ".") && net.ParseIP(host) == nil }

// https is the state behind HTTPSOptions. Its zero value is plain HTTP.
type https struct {
	files   *certs.Files
	roots   *x509.CertPool
	manager *certs.Manager
	plain   net.Listener
}

// openHTTPS checks the options, reads their files and takes their port.
func (o ServeOptions) openHTTPS(publicURL string) (h https, err error) {
	if err = o.HTTPSOptions.check(publicURL); err == nil && o.TLSCert != "" {
		h.files, err = certs.OpenFiles(o.TLSCert, o.TLSKey)
	}
	if err == nil && o.ACME && o.ACMERoot != "" {
		h.roots, err = readRoots(o.ACMERoot)
	}
	if err == nil && o.HTTPListen != "" {
		if h.plain, err = listen(o.HTTPListen); err != nil {
			err = fmt.Errorf("--http-listen: %w", err)
		}
	}
	return h, err
}

func (h https) close() {
	if h.manager != nil {
		h.manager.Close()
	}
	if h.plain != nil {
		_ = h.plain.Close() // its server may have closed it
	}
}

func readRoots(file string) (*x509.CertPool, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("--acme-root: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("--acme-root: %s holds no PEM certificate", file)
	}
	return roots, nil
}

// tlsConfig returns nil unless TLS was asked for.
func (s *Server) tlsConfig() *tls.Config {
	switch {
	case s.https.files != nil:
		return s.https.files.TLSConfig()
	case s.serve.ACME:
		o := certs.Options{
			Directory: s.serve.ACMEDirectory, Email: s.serve.ACMEEmail, Roots: s.https.roots, Store: s.store,
			Hosts: s.hosts, Optional: s.optionalHosts, TLSAddr: s.listener.Addr().(*net.TCPAddr), Now: s.Now, Log: s.Log,
		}
		if s.https.plain != nil {
			o.HTTPAddr = s.https.plain.Addr().(*net.TCPAddr)
		}
		s.https.manager = certs.NewManager(o)
		return s.https.manager.TLSConfig()
	}
	return nil
}

// hosts lists the names of the domains, the first one first, and that of the dashboard.
func (s *Server) hosts() []string {
	domains := s.domains()
	hosts := []string{s.base.Host()}
	for name := range domains {
		if name != "" {
			hosts = append(hosts, name)
		}
	}
	if home := s.home.Host(); isDomainName(home) && !slices.Contains(hosts, home) {
		hosts = append(hosts, home)
	}
	return hosts
}

// optionalHosts lists the domains' names with www. added or removed, and the first domain's former names, which are served too.
func (s *Server) optionalHosts() []string {
	domains := s.domains()
	names := slices.Collect(maps.Keys(domains.Twins(s.base.Host())))
	for _, host := range domains[""].History.Hosts {
		if d := domains.Named(host, s.base.Host()); isDomainName(host) && host != s.base.Host() && (d == nil || d.Name == "") {
			names = append(names, host, weburl.Twin(host))
		}
	}
	return names
}

func (s *Server) reloadCertificate(context.Context) error {
	changed, err := s.https.files.Reload()
	if changed {
		s.Log.Info("reloaded --tls-cert")
	}
	return err
}

// redirectToHTTPS redirects plain HTTP to HTTPS. It redirects only to this instance's own hosts, and leaves
// the path and the query as they were sent.
func (s *Server) redirectToHTTPS(w http.ResponseWriter, r *http.Request) {
	path := sentPath(r)
	switch {
	case classify(path) == classProbe:
		s.handler.ServeHTTP(w, r)
		return
	case s.https.manager != nil && strings.HasPrefix(path, certs.ChallengePath):
		s.https.manager.ServeChallenge(w, r, weburl.Hostname(r.Host))
		return
	case !strings.HasPrefix(path, "/"):
		path = "/"
	}
	domains := s.domains()
	origin := strings.TrimSuffix(s.base.On(domains.For(r.Host, s.base.Host()).Name).String(), s.base.Path())
	query := (&url.URL{RawQuery: r.URL.RawQuery, ForceQuery: r.URL.ForceQuery}).String()
	w.Header().Set("Location", origin+path+query)
	w.Header().Set("Cache-Control", "max-age=3600")
	if isGetOrHead(r) {
		w.WriteHeader(http.StatusMovedPermanently)
	} else {
		w.WriteHeader(http.StatusPermanentRedirect)
	}
}
