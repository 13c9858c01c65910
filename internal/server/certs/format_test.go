package certs_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"pith/internal/server/certs"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/testserver"
)

// The kept database of format 1 has no certificate, so the name and the text of a stored one are spelt
// out here. A version that overlooked them would order every certificate again.
func TestACertificateStoredInFormat1IsServed(t *testing.T) {
	const (
		directory = "https://ca.test/directory"
		name      = "acme/b37908d4ca9f/host/" + host
		text      = `{"pem":%q,"not_before":"2030-01-15T12:00:00Z"}`
	)
	c := &cluster{T: t}
	store, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: filepath.Join(t.TempDir(), "pith.db"), Now: time.Now})
	c.must(err)
	defer store.Close()

	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	c.must(err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	c.must(err)
	template := &x509.Certificate{DNSNames: []string{host}, NotBefore: time.Now(), NotAfter: time.Now().Add(time.Hour)}
	leaf, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	c.must(err)
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leaf})...)
	c.must(store.SetSetting(t.Context(), name, fmt.Sprintf(text, pair)))

	m := certs.NewManager(certs.Options{
		Directory: directory, Store: store, Hosts: func() []string { return []string{host} }, Log: slog.New(slog.DiscardHandler), Now: time.Now,
	})
	parsed, err := x509.ParseCertificate(leaf)
	c.must(err)
	c.authority = &testserver.Authority{Roots: x509.NewCertPool()}
	c.authority.Roots.AddCert(parsed)
	c.served(m)
}
