package weburl

import "strings"

// parts is a URL cut where the standard cuts it, with nothing checked or decoded.
// Each field but the scheme keeps its delimiter, so an empty query differs from none.
type parts struct {
	scheme      string // in lower case
	slashes     string // "//" if there is an authority
	credentials string // ends in "@"
	host        string
	port        string // starts with ":", if well-formed
	path        string
	query       string // starts with "?"
	fragment    string // starts with "#"
}

func split(url string) parts {
	var p parts
	p.scheme, url = cutScheme(url)
	url, p.fragment = cutBefore(url, "#")
	url, p.query = cutBefore(url, "?")

	var authority string
	switch {
	case p.special():
		authority, p.path = cutBefore(strings.TrimLeft(url, `/\`), `/\`)
	case strings.HasPrefix(url, "//"):
		authority, p.path = cutBefore(url[2:], "/")
	default:
		p.path = url
		return p
	}
	p.slashes = "//"
	p.credentials = authority[:strings.LastIndexByte(authority, '@')+1]
	p.host, p.port = cutPort(authority[len(p.credentials):])
	return p
}

func (p parts) String() string {
	return p.scheme + ":" + p.slashes + p.credentials + p.host + p.port + p.path + p.query + p.fragment
}

func (p parts) web() bool { return p.scheme == "https" || p.scheme == "http" }

// special is the standard's word for schemes whose host is a domain or an address, and in which
// a backslash is a slash. The sixth, file, is never a destination.
func (p parts) special() bool {
	return p.web() || p.scheme == "ftp" || p.scheme == "ws" || p.scheme == "wss"
}

// cutScheme returns the scheme in lower case and what follows its colon, or "" and s.
func cutScheme(s string) (scheme, rest string) {
	for i := range len(s) {
		switch c := s[i]; {
		case isLetter(c):
		case i > 0 && (isDigit(c) || c == '+' || c == '-' || c == '.'):
		case i > 0 && c == ':':
			return strings.ToLower(s[:i]), s[i+1:]
		default:
			return "", s
		}
	}
	return "", s
}

func cutPort(s string) (host, port string) {
	if end := strings.IndexByte(s, ']'); end > 0 && s[0] == '[' {
		return s[:end+1], s[end+1:]
	}
	return cutBefore(s, ":")
}

// cutBefore splits s in front of the first of delimiters.
func cutBefore(s, delimiters string) (before, rest string) {
	if i := strings.IndexAny(s, delimiters); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

func isLetter(c byte) bool   { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isDigits(s string) bool { return s != "" && strings.TrimLeft(s, "0123456789") == "" }
