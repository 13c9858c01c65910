package policy

import (
	"net/netip"
	"slices"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/link"
)

// cleanEntries returns the entries normalised, sorted and each once.
func cleanEntries(field string, raw []string) (entries []string, err error) {
	if len(raw) > maxHosts {
		return nil, fault.Bad(field, "a list can hold at most %d hosts", maxHosts)
	}
	for _, text := range raw {
		entry, err := CleanEntry(field, text)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	slices.Sort(entries)
	return slices.Compact(entries), nil
}

// CleanEntry returns a host, or a host and a path, as the lists hold it. The text may be a pasted web address.
func CleanEntry(field, text string) (string, error) {
	entry := strings.TrimSpace(text)
	if scheme, rest, found := strings.Cut(entry, "://"); found && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http")) {
		entry = rest
	}
	if err := checkNoRange(field, text, entry); err != nil {
		return "", err
	}
	if strings.ContainsAny(entry, "?#") {
		return "", fault.Bad(field, "%.100q has a query or a fragment, which the lists do not compare; leave it out to list the whole path", text)
	}
	host, path, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(entry, "*"), "."), "/")
	if path = strings.TrimSuffix("/"+path, "/*"); strings.Contains(path, "*") {
		return "", fault.Bad(field, "%.100q has a *, but a path is no pattern; it covers itself and all below it", text)
	}
	if address, bad := netip.ParseAddr(strings.Trim(host, "[]")); bad == nil && address.Zone() == "" {
		host = address.Unmap().String()
	} else if host, bad = weburl.ParseHostname(host); bad != nil {
		return "", fault.Bad(field, "%.100q must be a host such as example.com, or a host and a path such as example.com/forms/1, with no port", text)
	}
	if entry = host + weburl.PathReadings("https://host" + path)[0]; len(entry) > link.MaxEntry {
		return "", fault.Bad(field, "%.100q is longer than the limit of %d characters; list the first parts of its path", text, link.MaxEntry)
	}
	if err := checkNoRange(field, text, entry); err != nil { // as from 192.0.2.0/24/
		return "", err
	}
	return entry, nil
}

// checkNoRange refuses a range of addresses, which would be listed as one address with a path.
func checkNoRange(field, text, entry string) error {
	if _, bad := netip.ParsePrefix(entry); bad == nil {
		return fault.Bad(field, "%.100q is a range of addresses; list each address by itself", text)
	}
	return nil
}
