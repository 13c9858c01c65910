package certs

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Store keeps named texts for all nodes. One that was never set is "".
type Store interface {
	Setting(ctx context.Context, name string) (string, error)
	// SettingOr stores proposal if there is no text yet, and returns the one that is stored.
	SettingOr(ctx context.Context, name, proposal string) (string, error)
	// SwapSetting stores text if the stored one is still old, and reports whether text is stored.
	SwapSetting(ctx context.Context, name, old, text string) (bool, error)
}

var errOvertaken = errors.New("another node took the order over")

// record is what the nodes share about one host.
type record struct {
	// PEM is the key and the chain.
	PEM string `json:"pem,omitempty"`
	// Order is set while a node is getting a certificate.
	Order *order `json:"order,omitempty"`
	// NotBefore is the earliest time for the next order, by any node.
	NotBefore time.Time `json:"not_before"`
	Failures  int       `json:"failures,omitempty"`

	host string
	// stored is the text that this was read from.
	stored string
}

// order lets any node answer the authority, which may reach another than the one that asked.
type order struct {
	ID         string `json:"id"`
	HTTPPath   string `json:"http_path,omitempty"`
	HTTPAnswer string `json:"http_answer,omitempty"`
	ALPNPEM    string `json:"alpn_pem,omitempty"`
}

// settingName depends on the authority, so that leaving a staging one brings new certificates.
func (m *Manager) settingName(of string) string {
	authority := sha256.Sum256([]byte(m.Directory))
	return fmt.Sprintf("acme/%x/%s", authority[:6], of)
}

func (m *Manager) read(ctx context.Context, host string) (r *record, err error) {
	r = &record{host: host}
	if r.stored, err = m.Store.Setting(ctx, m.settingName("host/"+host)); err == nil && r.stored != "" {
		err = json.Unmarshal([]byte(r.stored), r)
	}
	return r, err
}

// save returns errOvertaken if the record has changed since it was read.
func (m *Manager) save(ctx context.Context, r *record) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	saved, err := m.Store.SwapSetting(ctx, m.settingName("host/"+r.host), r.stored, string(text))
	if err != nil {
		return err
	}
	if !saved {
		return errOvertaken
	}
	r.stored = string(text)
	return nil
}

// certificate is a pair that is ready for use, and the text that it came from.
type certificate struct {
	tls.Certificate
	pem string
}

func parseCertificate(pem string) (*certificate, error) {
	pair, err := tls.X509KeyPair([]byte(pem), []byte(pem))
	if err != nil {
		return nil, err
	}
	return &certificate{pair, pem}, nil
}

// renewAt leaves a third of the lifetime for renewal, however long the authority makes that.
func (c *certificate) renewAt() time.Time {
	return c.Leaf.NotAfter.Add(-c.Leaf.NotAfter.Sub(c.Leaf.NotBefore) / 3)
}
