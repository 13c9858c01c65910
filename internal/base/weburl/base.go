package weburl

import (
	"errors"
	"strings"
)

// A Base is the URL that the short URLs of an instance start with.
type Base struct {
	url  string
	path string
	site site
}

// ParseBase reads an http or https URL that may have a path, but no credentials, query or fragment.
func ParseBase(raw string) (Base, error) {
	input, err := clean(raw)
	if err != nil {
		return Base{}, err
	}
	if !split(input).web() {
		return Base{}, errors.New("must start with http:// or https://")
	}
	url, err := normalize(input)
	if err != nil {
		return Base{}, err
	}
	p := split(url)
	switch {
	case p.credentials != "":
		return Base{}, errors.New("must not have a user name or password")
	case p.query != "" || p.fragment != "":
		return Base{}, errors.New("must not have a query or fragment")
	}
	p.path = strings.TrimRight(p.path, "/")
	return Base{url: p.String(), path: p.path, site: siteOf(p)}, nil
}

// String returns the base without a trailing slash.
func (b Base) String() string { return b.url }

// Path returns the base path, percent-encoded: "" or, for example, "/go".
func (b Base) Path() string { return b.path }

// ShortURL returns the URL of key, in ASCII.
func (b Base) ShortURL(key string) string {
	return b.url + "/" + unsafeInKey.escape(key)
}

// Within reports whether a normalised destination leads back to this instance, on its host or that
// host's www. twin, and at or under its base path. If so it returns the rest of the path, still
// encoded and with no leading slash.
func (b Base) Within(destination string) (rawPath string, ok bool) {
	p := split(destination)
	if !p.web() || siteOf(p) != b.site {
		return "", false
	}
	if p.path == b.path {
		return "", true
	}
	if rawPath, ok = strings.CutPrefix(p.path, b.path+"/"); !ok {
		return "", false
	}
	return rawPath, true
}

// A site is a host and port, without the differences that lead to the same server.
type site struct{ host, port string }

func siteOf(p parts) site {
	s := site{host: strings.TrimPrefix(strings.TrimSuffix(p.host, "."), www), port: p.port}
	if s.host == "127.0.0.1" || s.host == "[::1]" {
		s.host = "localhost"
	}
	if s.port == ":80" || s.port == ":443" {
		s.port = ""
	}
	return s
}
