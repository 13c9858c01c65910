package weburl

import (
	"bytes"
	"strings"
)

// opaque reports whether the path of p is one piece of text, as in mailto:, and not segments.
func (p parts) opaque() bool {
	return p.slashes == "" && !strings.HasPrefix(p.path, "/")
}

// resolvePath returns the standard form of a path that is not opaque. The library cannot be
// given one, as it takes time quadratic in the number of segments to write it out.
func resolvePath(p parts) string {
	path := p.path
	if p.special() {
		if path == "" {
			return "/"
		}
		path = strings.ReplaceAll(path, `\`, "/")
	}
	path = unsafeInPath.escape(path)
	if strings.Contains(path, "/.") || strings.Contains(path, "/%2") {
		path = removeDotSegments(path)
	}
	if p.slashes == "" && strings.HasPrefix(path, "//") {
		return "/." + path // or its first segment would be read back as a host
	}
	return path
}

func removeDotSegments(path string) string {
	out := make([]byte, 0, len(path))
	endsInDots := false
	for segment := range strings.SplitSeq(path[1:], "/") {
		name := Unescape(segment)
		endsInDots = name == "." || name == ".."
		if name == ".." {
			out = out[:max(bytes.LastIndexByte(out, '/'), 0)]
		} else if name != "." {
			out = append(out, '/')
			out = append(out, segment...)
		}
	}
	if endsInDots {
		out = append(out, '/')
	}
	return string(out)
}
