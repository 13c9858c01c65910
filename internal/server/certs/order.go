package certs

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/crypto/acme"
)

const (
	httpChallenge = "http-01"
	alpnChallenge = "tls-alpn-01"
)

// obtain goes through one order, for a record whose lease this node holds.
func (m *Manager) obtain(ctx context.Context, r *record) (*certificate, error) {
	ctx, cancel := context.WithTimeout(ctx, orderTimeout)
	defer cancel()
	client, err := m.signIn(ctx)
	if err != nil {
		return nil, fmt.Errorf("registering at %s: %w", m.Directory, err)
	}
	placed, err := client.AuthorizeOrder(ctx, acme.DomainIDs(r.host))
	if err != nil {
		return nil, err
	}
	for _, authorization := range placed.AuthzURLs {
		if err := m.prove(ctx, client, r, authorization); err != nil {
			return nil, err
		}
	}
	if _, err := client.WaitOrder(ctx, placed.URI); err != nil {
		return nil, err
	}

	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{DNSNames: []string{r.host}}, key)
	if err != nil {
		return nil, err
	}
	chain, _, err := client.CreateCertFromOrder(ctx, placed, request, true)
	if err != nil {
		return nil, err
	}
	text, err := encode(key, chain)
	if err != nil {
		return nil, err
	}
	c, err := parseCertificate(text)
	if err != nil {
		return nil, err
	}
	return c, c.Leaf.VerifyHostname(r.host)
}

// signIn returns a client for the account that all nodes share, which it makes if need be.
func (m *Manager) signIn(ctx context.Context) (*acme.Client, error) {
	key, err := m.accountKey(ctx)
	if err != nil {
		return nil, err
	}
	client := &acme.Client{Key: key, DirectoryURL: m.Directory, HTTPClient: m.Client, UserAgent: "pith"}
	account := &acme.Account{}
	if m.Email != "" {
		account.Contact = []string{"mailto:" + m.Email}
	}
	if _, err := client.Register(ctx, account, acme.AcceptTOS); err != nil && !errors.Is(err, acme.ErrAccountAlreadyExists) {
		return nil, err
	}
	return client, nil
}

func (m *Manager) accountKey(ctx context.Context) (crypto.Signer, error) {
	proposal, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	text, err := encode(proposal, nil)
	if err != nil {
		return nil, err
	}
	if text, err = m.Store.SettingOr(ctx, m.settingName("account"), text); err != nil {
		return nil, err
	}
	if block, _ := pem.Decode([]byte(text)); block != nil {
		key, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // nil is no signer
		if signer, ok := key.(crypto.Signer); ok {
			return signer, nil
		}
	}
	return nil, errors.New("the stored account key cannot be read")
}

// prove shows the authority that the host leads here. Failures take turns between the two ways,
// since a firewall or a proxy may block one.
func (m *Manager) prove(ctx context.Context, client *acme.Client, r *record, url string) error {
	authorization, err := client.GetAuthorization(ctx, url)
	if err != nil || authorization.Status == acme.StatusValid {
		return err
	}
	kind := alpnChallenge
	if m.OverHTTP && r.Failures%2 == 0 {
		kind = httpChallenge
	}
	i := slices.IndexFunc(authorization.Challenges, func(c *acme.Challenge) bool { return c.Type == kind })
	if i < 0 {
		return fmt.Errorf("the authority does not offer %s", kind)
	}
	challenge := authorization.Challenges[i]
	if err := r.Order.prepare(client, challenge, r.host); err != nil {
		return err
	}
	if err := m.save(ctx, r); err != nil {
		return err
	}
	if _, err := client.Accept(ctx, challenge); err != nil {
		return err
	}
	_, err = client.WaitAuthorization(ctx, url)
	return err
}

func (o *order) prepare(client *acme.Client, challenge *acme.Challenge, host string) (err error) {
	if challenge.Type == httpChallenge {
		o.HTTPPath = client.HTTP01ChallengePath(challenge.Token)
		o.HTTPAnswer, err = client.HTTP01ChallengeResponse(challenge.Token)
		return err
	}
	proof, err := client.TLSALPN01ChallengeCert(challenge.Token, host)
	if err == nil {
		o.ALPNPEM, err = encode(proof.PrivateKey, proof.Certificate)
	}
	return err
}

func encode(key crypto.PrivateKey, chain [][]byte) (string, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	text := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	for _, der := range chain {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return string(text), err
}
