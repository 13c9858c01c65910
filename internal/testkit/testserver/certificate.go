package testserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// certificates holds, as PEM, a throwaway CA and the certificate and key that it issued for
// 127.0.0.1. The name "localhost" is left out so that a test can see verification fail.
type certificates struct {
	ca, cert, key string
}

func newCertificates(t testing.TB) certificates {
	t.Helper()
	caKey, serverKey := newKey(t), newKey(t)
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	ca := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Pith test CA"},
		NotBefore:             from,
		NotAfter:              until,
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	server := &x509.Certificate{
		Subject:     pkix.Name{CommonName: loopback},
		NotBefore:   from,
		NotAfter:    until,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
	}
	caDER, err := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	must(t, "make a CA", err)
	serverDER, err := x509.CreateCertificate(rand.Reader, server, ca, serverKey.Public(), caKey)
	must(t, "issue a certificate", err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(serverKey)
	must(t, "encode a key", err)
	return certificates{
		ca:   encodePEM("CERTIFICATE", caDER),
		cert: encodePEM("CERTIFICATE", serverDER),
		key:  encodePEM("PRIVATE KEY", keyDER),
	}
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, "make a key", err)
	return key
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
