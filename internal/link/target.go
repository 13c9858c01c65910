package link

import (
	"strings"
	"time"

	"pith/internal/key/keytext"
)

// Address joins a domain and a key into one name. On the first domain that is the key itself.
func Address(domain, key string) string {
	if domain == "" {
		return key
	}
	return domain + "\n" + key // no key that can be stored has a line feed
}

// SplitAddress undoes Address.
func SplitAddress(address string) (domain, key string) {
	if domain, key, ok := strings.Cut(address, "\n"); ok {
		return domain, key
	}
	return "", address
}

// Target is what a key leads to. It is immutable, and shared between requests.
type Target struct {
	Domain       string
	Key          string
	Version      int64
	LinkID       ID
	Owner        string
	URL          string
	ExpiresAt    time.Time
	Status       int
	ForwardQuery bool
	Custom       bool
	Deleted      bool
	Controls     *Controls // nil for a plain link
}

// Address names the target's key.
func (t *Target) Address() string { return Address(t.Domain, t.Key) }

// Fallback returns where visitors go once the link has ended, or "".
func (t *Target) Fallback() string {
	if t.Controls == nil {
		return ""
	}
	return t.Controls.FallbackURL
}

// Takes reports whether t may serve a path that was interpreted as m.
func (t *Target) Takes(m keytext.Match) bool {
	return t != nil && (t.Custom || !m.CustomOnly) && (m.Use != keytext.Forward || t.Controls.TakesPaths())
}

// Found is what a visit leads to.
type Found struct {
	Domain *Domain
	Policy *Policy
	Target *Target // nil if there is no such link
	Use    keytext.Use
	Rest   string
	// PathQuery holds the parameters that were joined to the path with &.
	PathQuery string
}

// Matched returns f with t as its target, for a path that was interpreted as m.
func (f Found) Matched(t *Target, m keytext.Match) Found {
	f.Target, f.Use, f.Rest, f.PathQuery = t, m.Use, m.Rest, m.Query
	if m.Slash && t.Controls.TakesPaths() {
		f.Use = keytext.Forward
	}
	return f
}

// ScanFlag is the query parameter in a QR code's URL. It tells scans from clicks, and is never forwarded.
const ScanFlag = "qr"
