package weburl

import (
	"strings"
	"unicode/utf8"
)

// Referrer returns the part of a Referer header that may be stored: its scheme, host and path. It
// returns "" if there is no host or the host is an IP address, and leaves out a path that holds an
// e-mail address. The scheme may be missing, as in some services' logs. It allocates only to drop
// credentials, a port or such a path.
func Referrer(raw string) string {
	url, _, _ := strings.Cut(strings.TrimSpace(raw), "?")
	url, _, _ = strings.Cut(url, "#")
	scheme, rest := cutScheme(url)
	rest, slashes := strings.CutPrefix(rest, "//")
	if scheme != "" && !slashes {
		return ""
	}
	authority, _, _ := strings.Cut(rest, "/")
	host, _ := cutPort(authority[strings.LastIndexByte(authority, '@')+1:])
	if host == "" || IsAddress(host) {
		return ""
	}
	prefix := url[:len(url)-len(rest)]
	path, _, _ := strings.Cut(rest[len(authority):], ";") // Java servers put the session's ID after it
	switch {
	case HoldsEmail(path):
		return prefix + host + "/"
	case host != authority:
		return prefix + host + path
	}
	return url[:len(prefix)+len(host)+len(path)]
}

// IsAddress reports whether a browser would read a host as an IP address: it is in brackets, or its
// last label is a number.
func IsAddress(host string) bool {
	host = strings.TrimSuffix(host, ".")
	last := host[strings.LastIndexByte(host, '.')+1:]
	return strings.HasPrefix(host, "[") || last != "" && isDigit(last[0]) && (isDigits(last) || strings.HasPrefix(last, "0x") || strings.HasPrefix(last, "0X"))
}

// HoldsEmail reports whether a path has an e-mail address in it, as it is or percent-encoded once or twice.
// A handle such as /@name and a version such as pkg@v1.2.3 are not addresses.
func HoldsEmail(path string) bool {
	if strings.Contains(path, "%40") || strings.Contains(path, "%2540") {
		path = Unescape(Unescape(path))
	}
	for {
		local, rest, found := strings.Cut(path, "@")
		if !found {
			return false
		}
		if local != "" && !strings.HasSuffix(local, "/") && startsWithDomain(rest) {
			return true
		}
		path = rest
	}
}

// startsWithDomain reports whether s starts with labels of which one, after the first, starts with a letter.
func startsWithDomain(s string) bool {
	for i := range len(s) {
		switch c := s[i]; {
		case isLetter(c) || c >= utf8.RuneSelf:
			if i > 1 && s[i-1] == '.' {
				return true
			}
		case !isDigit(c) && c != '-' && c != '.':
			return false
		}
	}
	return false
}
