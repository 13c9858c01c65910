// Package weburl reads destinations as a browser does, by the WHATWG URL standard, and works
// on the result without decoding or re-encoding it. Nothing here uses net/url, which does both.
package weburl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"pith/internal/base/fault"
)

// MaxLength is the greatest size of a destination in bytes, both as given and as normalised.
const MaxLength = 32 << 10

// A Policy decides which URLs may be destinations. It is safe for concurrent use.
type Policy struct {
	schemes []string
}

// NewPolicy allows http, https, ftp, mailto, tel, sms, magnet and extraSchemes,
// which may be in any case and may end in ":" or "://".
func NewPolicy(extraSchemes []string) (*Policy, error) {
	p := &Policy{schemes: []string{"https", "http", "ftp", "mailto", "tel", "sms", "magnet"}}
	for _, given := range extraSchemes {
		scheme, rest := cutScheme(strings.TrimSpace(given) + ":")
		switch {
		case scheme == "" || (rest != "" && rest != ":" && rest != "//:"):
			return nil, fmt.Errorf("%q is not a scheme; use a letter followed by letters, digits, '+', '-' or '.', such as slack", excerpt(given))
		case neverAllowed(scheme):
			return nil, errNeverAllowed(scheme)
		}
		p.schemes = append(p.schemes, scheme)
	}
	return p, nil
}

// Normalize returns the URL that a browser would go to if raw were pasted into it, or says why
// raw cannot be a destination. Input that starts with a host rather than a scheme gets https.
//
// It is stricter than a browser about typos that would give a link to the wrong place: more than
// one URL or spreadsheet cell, and a host that no name server could know.
//
// The result is printable ASCII, fit for a Location header, and normalises to itself.
func (p *Policy) Normalize(raw string) (string, error) {
	if isOrdinary(raw) {
		return raw, nil
	}
	return p.normalizeAny(raw)
}

func (p *Policy) normalizeAny(raw string) (string, error) {
	if len(raw) <= MaxLength { // or else the length is the fault to name
		if err := p.checkOneURL(raw); err != nil {
			return "", err
		}
	}
	url, err := p.NormalizeStored(raw)
	if err != nil {
		return "", err
	}
	parts := split(url)
	if err := cmp.Or(checkHostTypos(parts), checkNotGlued(url, parts)); err != nil {
		return "", err
	}
	return url, nil
}

// NormalizeStored is Normalize without its checks for typos, for a destination that a link has already.
func (p *Policy) NormalizeStored(raw string) (string, error) {
	input, err := clean(raw)
	if err != nil {
		return "", err
	}
	if input, err = p.withScheme(input); err != nil {
		return "", err
	}
	return normalize(input)
}

// clean checks the size and encoding of raw, and removes what the standard ignores.
func clean(raw string) (string, error) {
	if len(raw) > MaxLength {
		return "", fault.Phrasef("is longer than the limit of %d KiB", MaxLength>>10)
	}
	if !utf8.ValidString(raw) {
		return "", fault.Phrasef("is not valid UTF-8")
	}
	s := withoutIgnored(raw)
	if s == "" {
		return "", fault.Phrasef("must not be empty")
	}
	return s, nil
}

// withoutIgnored removes the white space and control characters that the standard ignores.
func withoutIgnored(raw string) string {
	s := strings.TrimFunc(raw, func(r rune) bool { return r <= ' ' })
	for _, ignored := range []string{"\t", "\n", "\r"} {
		s = strings.ReplaceAll(s, ignored, "")
	}
	return s
}

// withScheme returns input with an allowed scheme at its start.
func (p *Policy) withScheme(input string) (string, error) {
	scheme, rest := cutScheme(input)
	switch {
	case slices.Contains(p.schemes, scheme):
		return input, nil
	case neverAllowed(scheme):
		return "", errNeverAllowed(scheme)
	case scheme == "" || startsWithPort(rest):
		return assumeHTTPS(input)
	}
	return "", fault.Phrasef("the scheme %q is not allowed; use https, or have the operator add it with --allow-scheme", excerpt(scheme))
}

// neverAllowed lists the schemes that run code in the visitor's browser or read from their machine.
func neverAllowed(scheme string) bool {
	switch scheme {
	case "javascript", "data", "vbscript", "file", "blob":
		return true
	}
	return false
}

func errNeverAllowed(scheme string) error {
	return fault.Phrasef("the scheme %q is never allowed, as it is unsafe for visitors", scheme)
}

// excerpt shortens input for a message.
func excerpt(s string) string {
	if short := fmt.Sprintf("%.40s", s); short != s {
		return short + "…"
	}
	return s
}
