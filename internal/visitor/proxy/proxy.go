// Package proxy finds a client's address and host behind the reverse proxies that the operator trusts.
package proxy

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"pith/internal/base/iprange"
)

// Trusted is a set of address ranges whose forwarding headers are believed.
// It is safe for concurrent use, and a nil *Trusted trusts nobody.
type Trusted struct {
	ranges []netip.Prefix
}

// Parse reads addresses, CIDR ranges and the presets "loopback", "private" and "cloudflare", or else
// "none" alone. Blank entries are skipped.
func Parse(ranges []string) (*Trusted, error) {
	t := &Trusted{}
	for _, entry := range ranges {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		if strings.EqualFold(entry, "none") {
			if len(ranges) > 1 {
				return nil, errors.New("--trusted-proxy: none cannot go with other values; give one or the other")
			}
			continue
		}
		for _, text := range expandPreset(entry) {
			prefix, ok := iprange.Parse(text)
			if !ok {
				return nil, fmt.Errorf("--trusted-proxy: cannot read %q; give an address, a range such as 10.0.0.0/8, loopback, private, cloudflare or none", entry)
			}
			t.ranges = append(t.ranges, prefix)
		}
	}
	return t, nil
}

// Empty reports whether nobody is trusted.
func (t *Trusted) Empty() bool { return t == nil || len(t.ranges) == 0 }

// Contains reports whether addr is a trusted proxy, whatever its zone or IPv4 mapping. The address
// of Cloudflare's Workers is trusted only if it is listed by itself, never as part of a range.
func (t *Trusted) Contains(addr netip.Addr) bool {
	if t == nil {
		return false
	}
	addr = iprange.Normalize(addr)
	for _, prefix := range t.ranges {
		if prefix.Contains(addr) && (addr != cloudflareWorker || prefix.IsSingleIP()) {
			return true
		}
	}
	return false
}
