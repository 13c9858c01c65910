// Package site writes the files in which a domain describes itself: to phones, which apps open its links, and
// to browsers, how an address bar can use it.
package site

import (
	"pith/internal/base/weburl"
	"pith/internal/link"
)

// The files' paths. Phones ask for theirs at the root of the host; the description is under the base path.
const (
	ApplePath       = "/.well-known/apple-app-site-association"
	AndroidPath     = "/.well-known/assetlinks.json"
	DescriptionPath = "/-/opensearch.xml"
)

// File is the body of an answer.
type File struct {
	MediaType string
	Body      []byte
}

// Find returns a domain's file at a path, if it has one. base is that of the first domain.
func Find(path string, base weburl.Base, d *link.Domain) (file File, found bool) {
	switch {
	case path == ApplePath && len(d.Apps.IOS) > 0:
		return appleFile(d.Apps.IOS, appPaths(base)), true
	case path == AndroidPath && len(d.Apps.Android) > 0:
		return androidFile(d.Apps.Android, appPaths(base)), true
	case path == DescriptionPath:
		return description(base.On(d.Name)), true
	}
	return File{}, false
}
