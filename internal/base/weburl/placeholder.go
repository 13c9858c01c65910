package weburl

import (
	"net/url"
	"regexp"
	"strings"
)

// The placeholders that a domain's redirects may hold. They are Shlink's. Normalising a URL escapes
// the braces in its path and leaves those in its query, so each has two spellings.
const (
	domainMark, escapedDomainMark = "{DOMAIN}", "%7BDOMAIN%7D"
	pathMark, escapedPathMark     = "{ORIGINAL_PATH}", "%7BORIGINAL_PATH%7D"
)

// FillIn replaces the placeholders in a normalised URL with the base's host, and with the base's path
// followed by a visitor's raw path. The result keeps the URL's scheme and host. ok is false if the
// visitor's path would climb out of the URL's path, or make the result longer than MaxLength.
func (b Base) FillIn(template, rawPath string) (filled string, ok bool) {
	paths := strings.Count(template, pathMark) + strings.Count(template, escapedPathMark)
	if paths == 0 && !strings.Contains(template, domainMark) && !strings.Contains(template, escapedDomainMark) {
		return template, true
	}
	if paths*len(rawPath) > MaxLength {
		return "", false
	}
	host, path := b.Host(), b.path+"/"+rawPath
	hostValue, pathValue := url.QueryEscape(host), url.QueryEscape(path)
	asValue := strings.NewReplacer(domainMark, hostValue, escapedDomainMark, hostValue, pathMark, pathValue, escapedPathMark, pathValue)

	p := split(template)
	switch {
	case p.host == "": // a path that began with two slashes would become a host
		p.path = asValue.Replace(p.path)
	case strings.Contains(p.path, escapedPathMark) && climbs(rawPath):
		return "", false
	default:
		path = "/" + strings.TrimLeft(unsafeInForwardedPath.escape(path), "/")
		p.path = strings.NewReplacer(escapedDomainMark, host, "/"+escapedPathMark, path, escapedPathMark, path).Replace(p.path)
	}
	p.query, p.fragment = asValue.Replace(p.query), asValue.Replace(p.fragment)
	if filled = p.String(); len(filled) > MaxLength {
		return "", false
	}
	return filled, true
}

// PlaceholderInHost reports whether a URL, as it was typed, has a placeholder before its path, where
// FillIn replaces none.
func PlaceholderInHost(raw string) bool {
	_, rest, found := strings.Cut(raw, "://")
	if !found {
		return false
	}
	authority, _ := cutBefore(strings.ToUpper(rest), "/?#")
	return strings.Contains(authority, domainMark) || strings.Contains(authority, pathMark)
}

// placeholderShape leaves out digits and quotes, since a URL may hold a GUID or JSON in braces.
var placeholderShape = regexp.MustCompile(`\{[A-Za-z][A-Za-z_ -]*\}`)

// UnknownPlaceholder returns the first word in braces, in a URL as it was typed, that FillIn would not replace.
func UnknownPlaceholder(raw string) string {
	for _, mark := range placeholderShape.FindAllString(raw, -1) {
		if mark != domainMark && mark != pathMark {
			return mark
		}
	}
	return ""
}
