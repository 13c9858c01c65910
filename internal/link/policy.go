package link

import (
	"context"
	"net/netip"
	"strings"

	"pith/internal/base/weburl"
)

// Set is a set of names.
type Set map[string]bool

// Policy is what the instance blocks, whatever a link's own settings say. It is applied to each visit and
// changes no link, so lifting a block brings the links back. A Policy is shared, and never modified.
type Policy struct {
	Disabled     Set // owners
	Block, Allow Set // hosts, each with its subdomains
}

// HostList names one of a Policy's lists.
type HostList string

// The lists. An empty allow list allows every host. The block list takes precedence.
const (
	BlockList HostList = "block"
	AllowList HostList = "allow"
)

// Hosts returns a list.
func (p *Policy) Hosts(list HostList) Set {
	if list == AllowList {
		return p.Allow
	}
	return p.Block
}

// Bars reports whether the policy forbids sending visitors to url. A URL with no host, such as
// tel:, is always allowed.
func (p *Policy) Bars(url string) bool {
	if len(p.Block)+len(p.Allow) == 0 {
		return false
	}
	host := listedForm(weburl.HostOf(url))
	return host != "" && (p.Block.Covers(host) || len(p.Allow) > 0 && !p.Allow.Covers(host))
}

// listedForm normalises a host as the lists hold it, so that different spellings of one server match.
func listedForm(host string) string {
	if inner, ok := strings.CutPrefix(host, "["); ok {
		if address, err := netip.ParseAddr(strings.TrimSuffix(inner, "]")); err == nil {
			return address.Unmap().String()
		}
	}
	return strings.TrimRight(host, ".")
}

// Covers reports whether the set has host, or one of its parent domains.
func (s Set) Covers(host string) bool {
	for more := true; more; _, host, more = strings.Cut(host, ".") {
		if s[host] {
			return true
		}
	}
	return false
}

// Block is why the Policy stops a link.
type Block string

// The reasons.
const (
	OwnerBlocked Block = "owner" // the owner is disabled
	HostBlocked  Block = "host"  // visitors who would go to one of its destinations get 410
)

// Mark sets l.Blocked.
func (p *Policy) Mark(l *Link) {
	switch l.Blocked = ""; {
	case p.Disabled[l.Owner]:
		l.Blocked = OwnerBlocked
	case l.AnyDestination(p.Bars):
		l.Blocked = HostBlocked
	}
}

// MarkBlocked sets Blocked on links that are about to be shown.
func MarkBlocked(ctx context.Context, index Index, links ...*Link) error {
	p, err := index.Policy(ctx)
	if err != nil {
		return err
	}
	for _, l := range links {
		p.Mark(l)
	}
	return nil
}
