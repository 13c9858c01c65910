package compat

import (
	"net/http"
	"net/url"
	"strings"

	"pith/internal/base/fault"
)

// Route pairs a pattern, such as "GET /links/{id}/stats", with its handler. A pattern has at most
// one wildcard, which also matches slashes, since clients do not escape them in keys or tags.
type Route[C any] struct {
	Pattern string
	Serve   func(call C, wildcard string) error
}

// ErrMethod is the fault for a path that has routes, but none for the request's method.
var ErrMethod = fault.New(fault.NotFound, "", "this route does not take that method")

// Find returns the first route that matches the request's method and the still-escaped path. If
// only the method is wrong, it sets Allow and returns ErrMethod; otherwise a miss is a NotFound
// fault.
func Find[C any](c *Call, routes []Route[C], path string) (_ Route[C], wildcard string, err error) {
	var shape string
	var allowed []string
	for _, route := range routes {
		method, pattern, _ := strings.Cut(route.Pattern, " ")
		// After one pattern matches, ignore looser ones: DELETE on a link's rules must not delete
		// another link whose key ends in the same way.
		if wildcard, ok := match(pattern, path); ok && (shape == "" || shape == pattern) {
			if method == c.R.Method || method == http.MethodGet && c.R.Method == http.MethodHead {
				return route, wildcard, nil
			}
			shape, allowed = pattern, append(allowed, method)
		}
	}
	if allowed == nil {
		return Route[C]{}, "", fault.New(fault.NotFound, "route", "there is no such route")
	}
	c.W.Header().Set("Allow", strings.Join(allowed, ", "))
	return Route[C]{}, "", ErrMethod
}

func match(pattern, path string) (wildcard string, ok bool) {
	before, rest, wild := strings.Cut(pattern, "{")
	if !wild {
		return "", strings.TrimSuffix(path, "/") == pattern
	}
	_, after, _ := strings.Cut(rest, "}")
	path, starts := strings.CutPrefix(path, before)
	path, ends := strings.CutSuffix(path, after)
	wildcard, err := url.PathUnescape(path)
	return wildcard, starts && ends && wildcard != "" && err == nil
}

// Patterns lists routes with a prefix before each path.
func Patterns[C any](routes []Route[C], prefix string) (patterns []string) {
	for _, route := range routes {
		patterns = append(patterns, strings.Replace(route.Pattern, " ", " "+prefix, 1))
	}
	return patterns
}
