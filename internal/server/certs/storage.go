package certs

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/caddyserver/certmagic"
)

const storeTimeout = 5 * time.Second

// Store keeps named texts for all nodes. A name with no text reads as "".
type Store interface {
	Setting(ctx context.Context, name string) (string, error)
	// SettingOr stores proposal if there is no text yet, and returns the text that is stored.
	SettingOr(ctx context.Context, name, proposal string) (string, error)
	// SwapSetting stores text if the stored text is still old, and reports whether text is stored.
	SwapSetting(ctx context.Context, name, old, text string) (bool, error)
}

// storage is certmagic's storage on the database. It keeps the three files of a certificate in the
// host's record, and every other file in a setting of its own.
type storage struct {
	store     Store
	directory string
	now       func() time.Time

	mu sync.Mutex
	// newKeys holds, by host, a private key whose certificate certmagic is about to store.
	newKeys map[string]string
	// unsaved holds, by host, an issued certificate that the database has not accepted yet.
	unsaved map[string]record
	// leases holds the stored text of each lock that this node has taken.
	leases map[string]string
}

func newStorage(o Options) *storage {
	return &storage{
		store: o.Store, directory: o.Directory, now: o.Now,
		newKeys: map[string]string{}, unsaved: map[string]record{}, leases: map[string]string{},
	}
}

// settingName depends on the authority, so that leaving a staging authority brings new certificates.
func (s *storage) settingName(key string) string {
	authority := sha256.Sum256([]byte(s.directory))
	return fmt.Sprintf("acme/%x/%s", authority[:6], key)
}

func (s *storage) get(ctx context.Context, key string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return s.store.Setting(ctx, s.settingName(key))
}

// update replaces a setting atomically. It calls change again if another node writes in between.
func (s *storage) update(ctx context.Context, key string, change func(old string) (string, error)) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	for {
		old, err := s.get(ctx, key)
		if err != nil {
			return err
		}
		text, err := change(old)
		if err != nil || text == old {
			return err
		}
		if swapped, err := s.store.SwapSetting(ctx, s.settingName(key), old, text); swapped || err != nil {
			return err
		}
	}
}

// certificateFile takes apart a key such as certificates/ISSUER/HOST/HOST.crt.
func certificateFile(key string) (host, extension string, ok bool) {
	return path.Base(path.Dir(key)), path.Ext(key), strings.HasPrefix(key, "certificates/")
}

// Load reports a certificate that cannot be used as missing, so that a new one is ordered.
func (s *storage) Load(ctx context.Context, key string) ([]byte, error) {
	host, extension, ok := certificateFile(key)
	if !ok {
		text, err := s.get(ctx, key)
		if text == "" && err == nil {
			err = fs.ErrNotExist
		}
		return []byte(text), err
	}
	r, err := s.record(ctx, host)
	if err != nil {
		return nil, err
	}
	pair := []byte(r.PEM)
	if _, err := tls.X509KeyPair(pair, pair); err != nil {
		return nil, fs.ErrNotExist
	}
	switch privateKey, chain := pem.Decode(pair); {
	case extension == ".key":
		return pem.EncodeToMemory(privateKey), nil
	case extension == ".crt":
		return chain, nil
	case r.Meta == nil:
		return json.Marshal(certmagic.CertificateResource{SANs: []string{host}})
	}
	return r.Meta, nil
}

// Store relies on certmagic's order of writing a certificate: the key, the chain, then the metadata.
func (s *storage) Store(ctx context.Context, key string, value []byte) error {
	host, extension, ok := certificateFile(key)
	if !ok {
		return s.update(ctx, key, func(string) (string, error) { return string(value), nil })
	}
	s.mu.Lock()
	issued, isNew := s.unsaved[host]
	switch {
	case extension == ".key":
		s.newKeys[host] = string(value)
	case extension == ".crt":
		s.unsaved[host] = record{PEM: s.newKeys[host] + string(value), TriedAt: s.now()}
		delete(s.newKeys, host)
	case isNew:
		issued.Meta = value
		s.unsaved[host] = issued
	}
	s.mu.Unlock()
	if extension != ".json" {
		return nil
	}
	if !isNew {
		return s.updateRecord(ctx, host, func(r *record) { r.Meta = value })
	}
	// On an error certmagic would discard the certificate. Maintain saves it later, and reports the error.
	_ = s.saveIssued(ctx)
	return nil
}

// saveIssued writes the certificates that the database has not accepted yet.
func (s *storage) saveIssued(ctx context.Context) error {
	s.mu.Lock()
	unsaved := maps.Clone(s.unsaved)
	s.mu.Unlock()
	for host, issued := range unsaved {
		if issued.Meta == nil { // certmagic is still writing
			continue
		}
		if err := s.updateRecord(ctx, host, func(r *record) { *r = issued }); err != nil {
			return fmt.Errorf("storing the certificate for %s: %w", host, err)
		}
		s.mu.Lock()
		delete(s.unsaved, host)
		s.mu.Unlock()
	}
	return nil
}

// Delete is called for finished challenges and for accounts that the authority has forgotten.
func (s *storage) Delete(ctx context.Context, key string) error { return s.Store(ctx, key, nil) }

// Exists answers true if the database fails, because false would cause a needless order.
func (s *storage) Exists(ctx context.Context, key string) bool {
	_, err := s.Load(ctx, key)
	return !errors.Is(err, fs.ErrNotExist)
}

// List is not needed: certmagic lists only to guess an e-mail address, and carries on without one.
func (*storage) List(context.Context, string, bool) ([]string, error) {
	return nil, errors.ErrUnsupported
}

// Stat is called only for what List returns.
func (*storage) Stat(context.Context, string) (certmagic.KeyInfo, error) {
	return certmagic.KeyInfo{}, errors.ErrUnsupported
}
