package link

import (
	"net/netip"
	"strings"

	"pith/internal/base/weburl"
)

// MaxEntry is the most bytes in an entry of a host list.
const MaxEntry = weburl.MaxHostname

// HostList names one of a Policy's lists. An entry is a host, or a host and a path as weburl.PathReadings
// gives it. It covers the host's subdomains, and all below the path.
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

// Add puts entries on a list of a Policy that is not shared yet.
func (p *Policy) Add(list HostList, entries ...string) {
	for _, entry := range entries {
		p.Hosts(list)[entry] = true
		if host, _, hasPath := strings.Cut(entry, "/"); hasPath {
			p.withPaths[host] = true
			if list == BlockList {
				p.partBlocked[host] = true
			}
		}
	}
}

// HasHosts reports whether either list has an entry.
func (p *Policy) HasHosts() bool { return len(p.Block)+len(p.Allow) > 0 }

// HasPaths reports whether any entry has a path.
func (p *Policy) HasPaths() bool { return len(p.withPaths) > 0 }

// Bars reports whether the policy forbids sending visitors to url. A URL with no host, such as
// tel:, is always allowed.
func (p *Policy) Bars(url string) bool {
	if !p.HasHosts() {
		return false
	}
	host := ListedHost(url)
	if !p.listsPathsOn(host) {
		return host != "" && p.bars(host, "")
	}
	if weburl.HidesDotSegment(url) { // it could lead to any path on the host
		return p.partBlocked.Covers(host, "") || p.bars(host, "")
	}
	// Pith cannot know how the server reads a path, so each reading must pass.
	readings := weburl.PathReadings(url)
	return p.bars(host, readings[0]) || readings[1] != readings[0] && p.bars(host, readings[1])
}

// ComparedPart returns the part of a URL that Bars compares with the lists, for a message.
func (p *Policy) ComparedPart(url string) string {
	if host := ListedHost(url); p.listsPathsOn(host) && !p.Block.Covers(host, "") {
		path := weburl.PathReadings(url)[0]
		return host + path[:min(len(path), MaxEntry)]
	}
	return weburl.HostOf(url)
}

func (p *Policy) listsPathsOn(host string) bool { return p.HasPaths() && p.withPaths.Covers(host, "") }

func (p *Policy) bars(host, path string) bool {
	return p.Block.Covers(host, path) || len(p.Allow) > 0 && !p.Allow.Covers(host, path)
}

// ListedHost returns a URL's host as the lists hold it, so that different spellings of one server match.
func ListedHost(url string) string {
	host := weburl.HostOf(url)
	if inner, ok := strings.CutPrefix(host, "["); ok {
		if address, err := netip.ParseAddr(strings.TrimSuffix(inner, "]")); err == nil {
			return address.Unmap().String()
		}
	}
	return strings.TrimRight(host, ".")
}

// Covers reports whether the set has host or one of its parent domains, alone or with the first segments of path.
func (s Set) Covers(host, path string) bool {
	for more := true; more; _, host, more = strings.Cut(host, ".") {
		if s[host] || path != "" && len(host) < MaxEntry && s.hasPathOn(host, path) {
			return true
		}
	}
	return false
}

func (s Set) hasPathOn(host, path string) bool {
	place := host + path[:min(len(path), MaxEntry)] + "/"
	for end := len(host) + 1; end < len(place) && end <= MaxEntry; end++ {
		if place[end] == '/' && s[place[:end]] {
			return true
		}
	}
	return false
}
