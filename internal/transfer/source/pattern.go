package source

import (
	"regexp"
	"strings"

	"pith/internal/key/keytext"
	"pith/internal/transfer/cell"
)

// maxSplats bounds the patterns that a File remembers in order to join them to plain rows.
const maxSplats = 10_000

var (
	// wildcard finds what routers use for "any text" in a path. A bare key may end in a star.
	wildcard = regexp.MustCompile(`^/.*\*|^\*$|/\*|(^|/):\w|\(\.[*+]\)`)
	// splat is a path that ends in "and everything below", as Netlify and Vercel write it.
	splat = regexp.MustCompile(`^([^*]+?)/(?:\*|(:\w+)\*)$`)
	// onePath is a regular expression that matches one path, taking a dot for a dot.
	onePath = regexp.MustCompile(`^(?:\(\?i\))?\^(?:\\?/\??)?((?:[^\\^$*+?()[\]{}|]|\\\W)*?)(?:\\?/\?)?\$$`)
	escaped = regexp.MustCompile(`\\(\W)`)
	// regexSigns shows a regular expression that has no anchor. Each sign holds a character that no key can have.
	regexSigns = regexp.MustCompile(`/\?\$?$|\(\?|[*+)\]]\?|\\[./dwS]`)
)

// resolvePattern rewrites a row whose key is a pattern as the link that does the same, or refuses it.
func (f *File) resolvePattern(r *row) {
	key, url := f.text(r, fieldKey), f.text(r, fieldURL)
	if isRegex, _ := cell.Flag(r.cells[fieldRegex]); isRegex || strings.HasPrefix(key, "^") {
		if m := onePath.FindStringSubmatch(key); m != nil && !strings.Contains(url, "$0") && !strings.Contains(url, "$1") {
			r.set(fieldKey, "/"+escaped.ReplaceAllString(m[1], "$1"))
		} else {
			r.refuse("%.80q is a regular expression for more than one path, which Pith cannot express; add a link for each path in use", key)
		}
		return
	}
	isRegex := strings.ContainsAny(key, `?\`) && regexSigns.MatchString(key)
	if !isRegex && (!strings.ContainsAny(key, "*:(") || !wildcard.MatchString(key)) {
		return
	}
	if m := splat.FindStringSubmatch(key); m != nil && !wildcard.MatchString(m[1]) {
		rest := "/:splat"
		if m[2] != "" {
			rest = "/" + m[2]
		}
		if base, ok := strings.CutSuffix(strings.TrimSuffix(url, "*"), rest); ok && !strings.ContainsAny(base, "?#") && !strings.Contains(base, rest[1:]) {
			r.set(fieldKey, m[1])
			r.set(fieldURL, base)
			r.set(fieldForwardPath, "true")
			if len(f.splats) < maxSplats && len(key)+len(url) < 1024 {
				f.splats[strings.Trim(m[1], "/")] = base
			}
			return
		}
	}
	r.refuse("%.80q is a pattern that Pith cannot express; add a link for each path in use", key)
}

// joinSplat lets /docs forward paths if the file also sends /docs/* to the same place, since only one of the two rows is used.
func (f *File) joinSplat(r *row) {
	if url, ok := f.splats[strings.Trim(f.text(r, fieldKey), "/")]; ok && url == f.text(r, fieldURL) {
		r.set(fieldForwardPath, "true")
	}
}

// forwardPath is for sources in which every link forwards paths. A key that is too deep for that still comes in.
func (r *row) forwardPath() {
	if strings.Count(strings.Trim(r.cells[fieldKey], "/"), "/") < keytext.MaxForwardDepth {
		r.set(fieldForwardPath, "true")
	}
}
