package proxy

import (
	"net/http"
	"net/netip"
	"strings"

	"pith/internal/base/iprange"
)

// The headers in which a proxy describes the request that it received, in canonical form.
const (
	ForwardedFor  = "X-Forwarded-For"
	ForwardedHost = "X-Forwarded-Host"
	RealIP        = "X-Real-Ip"
)

// Origin is where a request came from, and the host that it asked for.
type Origin struct {
	Address netip.Addr
	Host    string
	// Proxied is set if the connection's peer is a trusted proxy.
	Proxied bool
}

// Origin reads the forwarding headers if the peer is a trusted proxy, and ignores them otherwise.
// header returns the first value of a header, given its canonical name.
func (t *Trusted) Origin(peer netip.Addr, host string, forwardedFor []string, header func(name string) string) Origin {
	o := Origin{Address: iprange.Normalize(peer), Host: host, Proxied: t.Contains(peer)}
	if !o.Proxied {
		return o
	}
	if len(forwardedFor) > 0 {
		o.Address = t.Client(peer, forwardedFor)
	} else if realIP := header(RealIP); realIP != "" {
		if address, ok := parseHop(realIP); ok {
			o.Address = address
		}
	}
	// In a list, the first host is the one that the outermost proxy was asked for. A visitor who
	// forges it gains nothing that their own Host header would not give them.
	if first, _, _ := strings.Cut(header(ForwardedHost), ","); strings.TrimSpace(first) != "" {
		o.Host = strings.TrimSpace(first)
	}
	return o
}

// OriginOf is Origin for a request of net/http.
func (t *Trusted) OriginOf(r *http.Request) Origin {
	return t.Origin(Peer(r.RemoteAddr), r.Host, r.Header[ForwardedFor], r.Header.Get)
}
