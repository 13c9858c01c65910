package certs_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"testing"
	"time"

	"golang.org/x/crypto/acme"

	"pith/internal/server/certs"
	"pith/internal/testkit/testserver"
)

// The kept database of format 1 has no certificate and no account, so these tests spell out the names
// and texts of their settings. A version that overlooked them would order every certificate again.

func settingName(directory, of string) string {
	authority := sha256.Sum256([]byte(directory))
	return fmt.Sprintf("acme/%x/%s", authority[:6], of)
}

func (c *cluster) format1Key() (*ecdsa.PrivateKey, []byte) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	c.must(err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	c.must(err)
	return key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// storeFormat1 stores a trusted certificate of 90 days, with so many days left, and returns its serial number.
func (c *cluster) storeFormat1(name string, daysLeft int) string {
	key, keyPEM := c.format1Key()
	expires := time.Now().AddDate(0, 0, daysLeft)
	template := &x509.Certificate{DNSNames: []string{c.host}, NotBefore: expires.AddDate(0, 0, -90), NotAfter: expires}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	c.must(err)
	pair := string(keyPEM) + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	c.must(c.SetSetting(c.Context(), name, fmt.Sprintf(`{"pem":%q,"not_before":"2030-01-15T12:00:00Z"}`, pair)))
	leaf, err := x509.ParseCertificate(der)
	c.must(err)
	c.authority.Roots.AddCert(leaf)
	return leaf.SerialNumber.String()
}

func TestACertificateStoredInFormat1IsServed(t *testing.T) {
	t.Parallel()
	c := &cluster{T: t, Store: openStore(t), host: "short.test", authority: &testserver.Authority{Roots: x509.NewCertPool()}}
	c.storeFormat1("acme/b37908d4ca9f/host/short.test", 90)
	c.served(c.node(func(o *certs.Options) { o.Directory = "https://ca.test/directory" }))
}

func TestFormat1CarriesOverWithNoNewOrderOrAccount(t *testing.T) {
	c := newCluster(t)
	c.open()
	key, keyPEM := c.format1Key()
	c.must(c.SetSetting(t.Context(), settingName(c.directory(), "account"), string(keyPEM)))
	client := &acme.Client{Key: key, DirectoryURL: c.directory(), HTTPClient: c.front.Client()}
	_, err := client.Register(t.Context(), &acme.Account{Contact: []string{"mailto:old@example.com"}}, acme.AcceptTOS)
	c.must(err)

	name := settingName(c.directory(), "host/"+c.host)
	m := c.node(func(o *certs.Options) { o.Email = "new@example.com" })
	stored := c.storeFormat1(name, 31)
	c.maintain(m, 0, 0)
	if c.served(m) != stored {
		t.Fatal("the stored certificate is not served")
	}
	stored = c.storeFormat1(name, 29)
	c.maintain(m, time.Hour, 1)
	if c.served(m) == stored {
		t.Fatal("the certificate was not renewed with a third of its lifetime left")
	}
	if n := c.accounts.Load(); n != 1 {
		t.Fatalf("there are %d accounts, want the stored one only", n)
	}
}

func TestADamagedCertificateIsReplaced(t *testing.T) {
	c := newCluster(t)
	c.open()
	c.must(c.SetSetting(t.Context(), settingName(c.directory(), "host/"+c.host), `{"pem":"damaged"}`))
	m := c.node()
	c.maintain(m, 0, 1)
	c.served(m)
}
