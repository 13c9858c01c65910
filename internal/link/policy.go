package link

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
)

// maxHosts is for each list, since every node holds them in memory.
const maxHosts = 50_000

// Set is a set of names.
type Set map[string]bool

// Policy is what the instance stops, whatever a link's own settings say. It is applied to each
// visit, so no link is changed and lifting it brings them all back. It is shared, and never changed.
type Policy struct {
	Disabled     Set // owners
	Block, Allow Set // hosts, each with its subdomains
}

// HostList names one of a Policy's lists.
type HostList string

// The lists. While the allow list is empty it allows every host, and the block list beats it.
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

// with returns a copy of p in which a list holds just hosts.
func (p *Policy) with(list HostList, hosts []string) *Policy {
	changed, set := *p, Set{}
	for _, host := range hosts {
		set[host] = true
	}
	if list == AllowList {
		changed.Allow = set
	} else {
		changed.Block = set
	}
	return &changed
}

// PolicyStore keeps the policy. Each change goes into the change feed.
type PolicyStore interface {
	Policy(ctx context.Context) (*Policy, error)
	// EditHosts removes hosts from a list, and then adds others.
	EditHosts(ctx context.Context, list HostList, add, remove []string) error
	// ScanDestinations visits the URL and the Controls of each link that is not deleted.
	ScanDestinations(ctx context.Context, visit func(*Settings)) error
}

// Bars reports whether no visitor may be sent to url. One with no host, such as a tel:, always passes.
func (p *Policy) Bars(url string) bool {
	if len(p.Block)+len(p.Allow) == 0 {
		return false
	}
	host := listedForm(weburl.HostOf(url))
	return host != "" && (p.Block.covers(host) || len(p.Allow) > 0 && !p.Allow.covers(host))
}

// listedForm makes one name of the spellings that reach one server.
func listedForm(host string) string {
	if inner, ok := strings.CutPrefix(host, "["); ok {
		if address, err := netip.ParseAddr(strings.TrimSuffix(inner, "]")); err == nil {
			return address.Unmap().String()
		}
	}
	return strings.TrimRight(host, ".")
}

func (s Set) covers(host string) bool {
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

func (p *Policy) mark(l *Link) {
	switch l.Blocked = ""; {
	case p.Disabled[l.Owner]:
		l.Blocked = OwnerBlocked
	case l.AnyDestination(p.Bars):
		l.Blocked = HostBlocked
	}
}

// mark sets Blocked on links that are about to be shown.
func (s *Service) mark(ctx context.Context, links ...*Link) error {
	p, err := s.index.Policy(ctx)
	if err != nil {
		return err
	}
	for _, l := range links {
		p.mark(l)
	}
	return nil
}

// Hosts returns a list, sorted.
func (s *Service) Hosts(ctx context.Context, actor account.Actor, list HostList) ([]string, error) {
	edit, err := s.planHosts(ctx, actor, list, nil, nil)
	return edit.hosts, err
}

// EditHosts changes a list, for the links that exist too, and returns it.
func (s *Service) EditHosts(ctx context.Context, actor account.Actor, list HostList, add, remove []string) ([]string, error) {
	edit, err := s.planHosts(ctx, actor, list, add, remove)
	if err == nil {
		err = s.store.EditHosts(ctx, list, edit.add, edit.remove)
	}
	if err != nil {
		return nil, err
	}
	return edit.hosts, s.index.Sync(ctx)
}

// hostEdit is a checked change to a list.
type hostEdit struct {
	before      *Policy
	add, remove []string
	hosts       []string // the list afterwards, sorted
}

func (s *Service) planHosts(ctx context.Context, actor account.Actor, list HostList, add, remove []string) (edit hostEdit, err error) {
	if err := actor.Need(account.Administer); err != nil {
		return edit, err
	}
	if list != BlockList && list != AllowList {
		return edit, fault.New(fault.NotFound, "list", "must be block or allow")
	}
	if edit.add, err = cleanHosts("add", add); err != nil {
		return edit, err
	}
	if edit.remove, err = cleanHosts("remove", remove); err != nil {
		return edit, err
	}
	if edit.before, err = s.store.Policy(ctx); err != nil {
		return edit, err
	}
	kept := slices.DeleteFunc(slices.Collect(maps.Keys(edit.before.Hosts(list))), func(host string) bool {
		_, removed := slices.BinarySearch(edit.remove, host)
		return removed
	})
	edit.hosts = slices.Compact(slices.Sorted(slices.Values(append(kept, edit.add...))))
	if len(edit.add) > 0 && len(edit.hosts) > maxHosts {
		return edit, fault.Bad("add", "a list can hold at most %d hosts", maxHosts)
	}
	return edit, nil
}

// cleanHosts returns them sorted.
func cleanHosts(field string, raw []string) (hosts []string, err error) {
	if len(raw) > maxHosts {
		return nil, fault.Bad(field, "a list can hold at most %d hosts", maxHosts)
	}
	for _, text := range raw {
		host := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), "*"), ".")
		if address, bad := netip.ParseAddr(strings.Trim(host, "[]")); bad == nil && address.Zone() == "" {
			host = address.Unmap().String()
		} else if host, err = weburl.ParseHostname(host); err != nil {
			return nil, fault.Bad(field, "%.100q %v", text, err)
		}
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), nil
}
