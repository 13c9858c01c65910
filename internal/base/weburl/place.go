package weburl

import "strings"

// Place is the part of a URL in which a template's placeholder stands.
type Place int

// The places.
const (
	InOrigin Place = iota // the scheme, credentials, host or port, where no value may stand
	InPath
	InQuery
	InFragment
)

var (
	// A path keeps the signs of addresses and phone numbers, which mailto: and tel: need as they are.
	unsafeInPathValue = unprintableAnd("!\"#$%&'()*,/:;<=>?[\\]^`{|}")
	unsafeInValue     = unprintableAnd("!\"#$%&'()*+,/:;<=>?@[\\]^`{|}")
)

// PlaceAfter returns the place of a placeholder that follows prefix, the start of a URL. The URL need not be
// normalised, and may lack its scheme.
func PlaceAfter(prefix string) Place {
	url := withoutIgnored(prefix + "x") // the letter stands for the value
	if scheme, _ := cutScheme(url); scheme == "" {
		url = "https://" + url
	}
	switch p := split(url); {
	case p.fragment != "":
		return InFragment
	case p.query != "":
		return InQuery
	case p.path != "":
		return InPath
	}
	return InOrigin
}

// Escape percent-encodes plain text so that it stays one value in its place: one path segment, or one parameter's
// name or value. No escaping hides a dot segment from a browser, so check the filled URL with PathClimbs.
func (p Place) Escape(text string) string {
	if p == InPath {
		return unsafeInPathValue.escape(text)
	}
	return unsafeInValue.escape(text)
}

// PathClimbs reports whether the path of a URL has a segment that a browser or a server would read as . or ..
func PathClimbs(url string) bool {
	path, _ := cutBefore(url, "?#")
	return strings.ContainsAny(path, ".%") && climbs(path)
}
