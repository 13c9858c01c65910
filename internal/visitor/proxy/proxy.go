// Package proxy finds a client's address and host behind the reverse proxies that the operator trusts.
package proxy

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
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
			prefix, ok := parseRange(text)
			if !ok {
				return nil, fmt.Errorf("--trusted-proxy: cannot read %q; give an address, a range such as 10.0.0.0/8, loopback, private, cloudflare or none", entry)
			}
			t.ranges = append(t.ranges, prefix)
		}
	}
	return t, nil
}

func parseRange(text string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(text); err == nil {
		addr = plain(addr)
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return netip.Prefix{}, false
	}
	if prefix.Addr().Is4In6() {
		const mappedBits = 96
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappedBits)
	}
	return prefix.Masked(), prefix.IsValid()
}

// Empty reports whether nobody is trusted.
func (t *Trusted) Empty() bool { return t == nil || len(t.ranges) == 0 }

// Contains reports whether addr is a trusted proxy, whatever its zone or IPv4 mapping. No range takes in
// Cloudflare's Workers, though their address can be named by itself.
func (t *Trusted) Contains(addr netip.Addr) bool {
	if t == nil {
		return false
	}
	addr = plain(addr)
	for _, prefix := range t.ranges {
		if prefix.Contains(addr) && (addr != cloudflareWorker || prefix.IsSingleIP()) {
			return true
		}
	}
	return false
}

// plain gives each address one form. A prefix never contains a mapped or zoned address.
func plain(addr netip.Addr) netip.Addr { return addr.Unmap().WithZone("") }
