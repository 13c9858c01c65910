// Package iprange reads the ranges of IP addresses that operators give in options.
package iprange

import "net/netip"

// Parse reads a range in CIDR form, or an address as the range of that address alone. It drops a
// zone, and returns an IPv4-mapped range as IPv4, so match the result against Normalize's addresses.
func Parse(text string) (_ netip.Prefix, ok bool) {
	if addr, err := netip.ParseAddr(text); err == nil {
		addr = Normalize(addr)
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return netip.Prefix{}, false
	}
	if prefix.Addr().Is4In6() {
		const mappedBits = 96
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappedBits) // not valid if wider than IPv4
	}
	return prefix.Masked(), prefix.IsValid()
}

// Normalize drops an address's zone and IPv4 mapping, either of which keeps it from matching a range.
func Normalize(addr netip.Addr) netip.Addr { return addr.Unmap().WithZone("") }
