package proxy

import (
	"net/netip"
	"strconv"
	"strings"

	"pith/internal/base/iprange"
)

// Peer parses a connection's remote address. A listener always gives a well-formed one, so errors
// are ignored.
func Peer(remote string) netip.Addr {
	peer, _ := netip.ParseAddrPort(remote)
	return peer.Addr()
}

// Client returns the visitor's address, unmapped and without a zone, given the
// connection's peer and the X-Forwarded-For lines in the order received.
//
// Each proxy appends the address that it saw, and a visitor can put anything before
// that. So the walk goes from the right and ends at the first untrusted address, at the
// last good one before an unreadable entry, or at the leftmost if all are trusted.
// It allocates only for an unreadable entry.
func (t *Trusted) Client(peer netip.Addr, forwardedFor []string) netip.Addr {
	client := iprange.Normalize(peer)
	if !t.Contains(client) {
		return client
	}
	for i := len(forwardedFor) - 1; i >= 0; i-- {
		for line := forwardedFor[i]; line != ""; {
			comma := strings.LastIndexByte(line, ',')
			entry := strings.TrimSpace(line[comma+1:])
			line = line[:max(comma, 0)]
			if entry == "" {
				continue // HTTP lists may have empty elements
			}
			hop, ok := parseHop(entry)
			if !ok {
				return client
			}
			client = hop
			if !t.Contains(client) {
				return client
			}
		}
	}
	return client
}

// parseHop reads an address with or without a port, brackets and a zone.
func parseHop(entry string) (netip.Addr, bool) {
	host := entry
	if strings.Count(entry, ":") == 1 || strings.Contains(entry, "]:") {
		colon := strings.LastIndexByte(entry, ':')
		if _, err := strconv.ParseUint(entry[colon+1:], 10, 16); err != nil {
			return netip.Addr{}, false
		}
		host = entry[:colon]
	}
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	host, _, _ = strings.Cut(host, "%")
	addr, err := netip.ParseAddr(host)
	return addr.Unmap(), err == nil
}
