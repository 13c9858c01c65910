package weburl

import (
	"errors"
	"net/netip"
	"strings"
)

// assumeHTTPS completes input that has no scheme, provided that it starts with a host.
// Without that test every stray word would become a link to an intranet name.
func assumeHTTPS(input string) (string, error) {
	input = strings.TrimPrefix(input, "//")
	authority, _ := cutBefore(input, `/\?#`)
	if strings.Contains(authority, "@") {
		return "", errors.New("has no scheme; put mailto: before an email address, or https:// before a web address")
	}
	if !looksLikeHost(authority) {
		return "", errors.New("is not a URL; write it in full, such as https://example.com/page")
	}
	return "https://" + input, nil
}

func looksLikeHost(authority string) bool {
	host, port := cutPort(authority)
	host = strings.TrimSuffix(host, ".")
	switch {
	case host == "" || host[0] == '.' || strings.Contains(host, " "):
		return false
	case endsInNumber(host):
		// The standard would read 3.14 and 12:30 as addresses too.
		_, err := netip.ParseAddr(host)
		return err == nil
	}
	return host[0] == '[' || strings.ContainsAny(host, ".。．｡") || strings.EqualFold(host, "localhost") ||
		startsWithPort(strings.TrimPrefix(port, ":"))
}

// startsWithPort reports whether what follows a colon is a port and not the body of a URL.
func startsWithPort(s string) bool {
	port, _ := cutBefore(s, `/\?#`)
	return isDigits(port)
}
