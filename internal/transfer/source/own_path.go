package source

import (
	"cmp"
	"context"
	"strings"

	"pith/internal/key/keytext"
)

// maxOwnPaths bounds the paths that ResolvePaths tracks. A row with an untracked path fails.
const maxOwnPaths = 10_000

// ResolvePaths replaces each destination that is another row's path, as in "/gh /github", with that
// row's short URL. Other paths stay unresolved: they are pages of the old site, whose host is
// unknown.
func (f *File) ResolvePaths(ctx context.Context, shortURL func(key string) string) error {
	if !f.hasPaths || f.ownPaths != nil { // a second call would see only the resolved destinations
		return nil
	}
	wanted, found := map[string]bool{}, map[string]string{}
	for r, err := range f.Outlines() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if key, ok := r.pathKey(); ok && len(wanted) < maxOwnPaths && len(key) <= keytext.MaxLength {
			wanted[key] = true
		}
	}
	for r, err := range f.Outlines() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, key := range r.Keys {
			if r.Err == nil && key.Host == "" && wanted[key.Name] {
				found[key.Name] = shortURL(key.Name)
			}
		}
	}
	f.ownPaths = found
	return nil
}

// pathKey returns the key that the record's destination would be, if that is a path.
func (r *Record) pathKey() (string, bool) {
	if r.Err != nil || r.Host != "" || len(r.Keys) == 0 || r.Keys[0].Host != "" || !isPath(*r.Fields.URL) {
		return "", false
	}
	return keytext.Decode(strings.Trim(*r.Fields.URL, "/")), true
}

func (c reading) resolvePath() {
	if key, ok := c.pathKey(); ok && c.ownPaths[key] != "" {
		c.Fields.URL = new(c.ownPaths[key])
	}
}
