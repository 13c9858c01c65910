package outbound

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"pith/internal/base/iprange"
)

// Ranges are sets of addresses.
type Ranges []netip.Prefix

// ParseRanges reads addresses and ranges in CIDR form.
func ParseRanges(texts []string) (ranges Ranges, err error) {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		p, ok := iprange.Parse(text)
		if !ok {
			return nil, fmt.Errorf("%q is not an address or a range such as 10.1.0.0/16", text)
		}
		ranges = append(ranges, p)
	}
	return ranges, nil
}

func (r Ranges) contain(a netip.Addr) bool {
	return slices.ContainsFunc(r, func(p netip.Prefix) bool { return p.Contains(a) })
}

func mustRanges(texts ...string) (ranges Ranges) {
	for _, text := range texts {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
}

var (
	// globalIPv6 leaves out loopback, link-local, unique local, multicast, and the old ways to embed IPv4.
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")

	special = mustRanges(
		"0.0.0.0/8", "127.0.0.0/8", // this host
		"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", // private, and carriers' NAT
		"169.254.0.0/16", "168.63.129.16/32", // link-local, and Azure's platform address
		"192.0.0.0/24", "198.18.0.0/15", "2001::/23", // protocols (Teredo among them) and benchmarks
		"192.88.99.0/24", "2002::/16", // 6to4
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
		"224.0.0.0/3", // multicast, reserved and broadcast
	)
)

// permit reports whether a is public, or within r.
func (r Ranges) permit(a netip.Addr) bool {
	a = iprange.Normalize(a)
	switch {
	case !a.IsValid():
		return false
	case r.contain(a):
		return true
	case nat64.Contains(a): // on a network with only IPv6, this is how all of IPv4 is reached
		return r.permit(netip.AddrFrom4([4]byte(a.AsSlice()[12:])))
	}
	return (a.Is4() || globalIPv6.Contains(a)) && !special.contain(a)
}
